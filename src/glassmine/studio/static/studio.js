// Edits, downloads, the keyboard and the start.

const DOWNLOADS = {
  model: ["Model", "model.json", "Scores new rows with glassmine predict"],
  directives: ["Directives", "directives.toml", "Your splits as text, to replay on new data"],
  picture: ["Picture", "tree.svg", "The tree as a drawing"],
  sql: ["SQL", "model.sql", "One SELECT that scores a table"],
  report: ["Report", "report.html", "The tree, its rules and its scores on one page"],
};

function show(state) {
  app.state = state;
  setNodes(state.nodes);
  for (const verb of ["undo", "redo"]) Object.assign(byId(verb), { disabled: !state[verb], title: state[verb] ?? "" });
  drawScores();
  drawSummary();
  return drawPanel();
}

async function refresh() {
  const state = await ask("state");
  if (state.revision !== app.state.revision) await show(state);
}

function select(id) {
  if (id === app.selected) return;
  app.selected = id;
  history.replaceState(null, "", `#${id}`);
  clearRefusals();
  markSelected();
  drawSummary();
  drawPanel();
}

/** Run one piece of work at a time. A refusal appears beside `control`, or above the tabs if that has gone. */
async function attempt(control, doing, work) {
  if (document.body.ariaBusy === "true") return;
  const before = byId("status").textContent;
  document.body.ariaBusy = "true";
  fill(byId("status"), h("span.waiting", {}, doing));
  clearRefusals();
  try {
    fill(byId("status"), (await work()) ?? before);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    fill(byId("status"), before);
    if (error.stale) await refresh();
    clearRefusals();
    (control.isConnected ? control.closest(".controls, #actions, .tools") : byId("actions")).after(refusalOf(error));
  } finally {
    document.body.ariaBusy = "false";
  }
}

function edit(control, change) {
  return attempt(control, change.action === "grow" ? "Growing" : "Working", async () => {
    const state = await ask("edit", { node: app.selected, ...change });
    side.column = null;
    if (change.action === "split") side.tab = "splits";
    byId("canvas").focus();
    show(state);
    return "Saved";
  });
}

function download(control, what) {
  return attempt(control, "Preparing the file", async () => {
    const href = URL.createObjectURL(await ask(`download/${what}`, { dialect: side.dialect }));
    h("a", { href, download: `${app.setup.target}-${DOWNLOADS[what][1]}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    byId("downloads").hidePopover();
  });
}

function drawDownloads() {
  const item = ([what, [label, , meaning]]) => {
    const button = h("button.item", { id: `download-${what}`, onclick: () => download(button, what) }, h("b", {}, label), h("span.muted.small", {}, meaning));
    return h("div.controls", {}, button, what === "sql" && dialectChooser(drawPanel));
  };
  fill(byId("downloads"), Object.entries(DOWNLOADS).map(item));
}

function drawFrame() {
  const { data, target, method, training, heldOut, classes, positive, notices, file } = app.setup;
  document.title = `${target} · glassmine studio`;
  fill(byId("title"), `A tree for ${target}`);
  fill(byId("subtitle"), `${method} advises. ${data}: ${amount(training)} rows for training, ${heldOut ? amount(heldOut) : "none"} held out`);
  byId("status").title = `Each edit is saved in ${file}`;
  const meaning = ofNumbers() ? `Nodes show the mean of ${target}, then their rows` : classes.length > 2 ? "Nodes show the share of their predicted class, then their rows" : `Nodes show their share of '${positive}', then their rows`;
  fill(byId("legend"), classes.length <= 12 && classes.map((label) => h("span", {}, swatch(label), label)), h("span.muted", {}, meaning));
  fill(byId("notices"), notices.map(({ text, level }) => h(`p.${level}`, {}, text)));
  fill(byId("notes"), counted(notices.length, "note")).hidden = !notices.length;
  byId("notes").classList.toggle("caution", notices.some(({ level }) => level === "warning"));
  drawTabs();
}

function onKey(event) {
  if (event.key === "Escape") return byId("canvas").focus();
  if (event.target.closest("input, select") || event.altKey) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  let act;
  if (event.ctrlKey || event.metaKey) {
    const button = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[key];
    act = button && (() => byId(button).click());
  } else if (event.target === byId("canvas") || event.target === document.body) {
    const button = { g: "level", b: "branch", p: "prune", "+": "larger", "=": "larger", "-": "smaller", 0: "fit", "?": "help" }[key];
    if (button) act = () => byId(button).click();
    if (key.startsWith("Arrow")) act = () => select(neighbour(key)?.id ?? app.selected);
    if (key === " ") act = () => toggleFold(canvas.nodes.get(app.selected));
    if (key === "s") act = () => edit(byId("level"), { action: "take" });
    if (key === "c") act = () => openTab("custom");
  }
  if (act) event.preventDefault();
  act?.();
}

async function start() {
  const [setup, state] = await Promise.all([ask("setup"), ask("state")]);
  Object.assign(app, { setup, selected: location.hash.slice(1) || "root" });
  drawFrame();
  show(state);
  const changes = { undo: {}, redo: {}, automatic: {}, prune: {}, level: { action: "grow", levels: 1 }, branch: { action: "grow" } };
  for (const [id, change] of Object.entries(changes)) byId(id).onclick = () => edit(byId(id), { action: id, ...change });
  byId("smaller").onclick = () => zoom(0.8);
  byId("larger").onclick = () => zoom(1.25);
  byId("fit").onclick = fitAll;
  byId("downloads").addEventListener("beforetoggle", (event) => event.newState === "open" && drawDownloads());
  document.addEventListener("keydown", onKey);
  document.addEventListener("visibilitychange", () => document.hidden || attempt(byId("level"), "Checking", refresh));
  watchCanvas(select);
  byId("canvas").focus();
  app.automatic = await ask("automatic").catch((error) => void (app.failure = `No automatic tree. ${error.message}`));
  drawScores();
}

start().catch((error) => {
  if (!(error instanceof Refusal)) throw error;
  fill(byId("panel"), refusalOf(error));
});
