// The selected node: its summary, and a tab for each way of looking at it.

const OPEN_OFFERS = 6; // candidates whose branches show without a click
const side = { tab: "splits", column: null, dialect: "sqlite", turn: 0 };
const TABS = {
  splits: ["Best splits", "Ranking the splits", splitsPanel],
  custom: ["Custom split", "Counting", customPanel],
  rule: ["Rule", "Writing the rule", rulePanel],
  rows: ["Rows", "Fetching rows", rowsPanel],
  nuggets: ["Nuggets", "Searching for nuggets", nuggetsPanel],
};

function drawSummary() {
  const node = canvas.nodes.get(app.selected);
  const share = percent(node.train.rows / app.state.nodes[0].train.rows, 1);
  const verdict = ofNumbers() ? figure(node.prediction) : [swatch(node.prediction), node.prediction];
  fill(
    byId("summary"),
    h("p.brand", {}, node.above ? `Node ${node.id}` : "Root"),
    h("h2", { title: node.condition }, glued(node.label)),
    h("p.muted", {}, `${counted(node.train.rows, "row")} (${share}). Predicts `, h("b", {}, verdict), "."),
    h("p.muted", { title: evidence(node.statistics) }, node.children.length ? ["Split on ", h("b", {}, node.column), `: ${evidence(node.statistics)}`] : "A leaf: not split."),
  );
  byId("prune").disabled = !node.children.length;
}

function drawTabs() {
  const names = Object.keys(TABS);
  const step = (event) => {
    const turn = { ArrowLeft: names.length - 1, ArrowRight: 1 }[event.key];
    if (turn) openTab(names[(names.indexOf(side.tab) + turn) % names.length]);
  };
  const tab = (name) => h("button", { role: "tab", id: `tab-${name}`, onclick: () => openTab(name), onkeydown: step }, TABS[name][0]);
  fill(byId("tabs"), names.map(tab));
}

function openTab(name, column = null) {
  Object.assign(side, { tab: name, column });
  byId(`tab-${name}`).focus();
  return drawPanel();
}

/** Only the latest request may fill the panel. The old content is inert until then. */
async function drawPanel() {
  const [panel, turn, [, doing, make]] = [byId("panel"), ++side.turn, TABS[side.tab]];
  for (const tab of byId("tabs").children) {
    tab.tabIndex = tab.id === `tab-${side.tab}` ? 0 : -1;
    tab.setAttribute("aria-selected", String(!tab.tabIndex));
  }
  const focused = panel.contains(document.activeElement) && document.activeElement.getAttribute("aria-label");
  panel.inert = true;
  panel.setAttribute("aria-busy", "true");
  const slow = setTimeout(() => turn === side.turn && fill(panel, waiting(doing)), 250);
  const content = await make(canvas.nodes.get(app.selected)).catch(async (error) => {
    if (error.stale) await refresh();
    return refusalOf(error);
  });
  clearTimeout(slow);
  if (turn !== side.turn) return;
  fill(panel, content).scrollTop = 0;
  panel.inert = false;
  panel.setAttribute("aria-busy", "false");
  if (focused) [...panel.querySelectorAll("select")].find((list) => list.getAttribute("aria-label") === focused)?.focus();
}

async function splitsPanel(node) {
  const { offers, more } = await ask("node/candidates", { node: node.id });
  const { method } = app.setup;
  if (!offers.length) return empty(`${method} finds no split here: the rows are too few, or too much alike. You can still design a custom split.`);
  const item = (offer, i) => {
    const take = h(
      offer.advised && !offer.inUse ? "button.primary" : "button",
      { disabled: offer.inUse, onclick: () => edit(take, { action: "take", column: offer.column }) },
      offer.inUse ? "In use" : node.column ? "Replace" : "Split",
    );
    return h(
      "li.offer",
      { "data-column": offer.column },
      h(
        "div.controls",
        {},
        h("b.name", { title: offer.column }, offer.column),
        offer.advised && h("span.tag", { title: `${method} would take this split` }, "advised"),
        h("span.spacer"),
        h("button.quiet", { onclick: () => openTab("custom", offer.column) }, "Adjust"),
        take,
      ),
      h(
        "details",
        { open: i < OPEN_OFFERS },
        h("summary", {}, h("span.strength", {}, h("i", { style: { width: percent(offer.strength, 1) } })), evidence(offer.statistics)),
        branchList(offer.branches),
      ),
    );
  };
  return [
    !offers[0].advised && h("p.note", {}, `${method} would stop here: by its settings the node is too small, too pure or too deep, or the evidence too weak.`),
    h("ol.offers", {}, offers.map(item)),
    more > 0 && empty(`${counted(more, "weaker column")} can be found under Custom split.`),
  ];
}

async function customPanel(node) {
  const names = app.setup.columns.map((name) => [name, name]);
  const list = (current) => h("label.field", {}, "Column", chooser("Column", names, current, (name) => ((side.column = name), drawPanel())));
  try {
    const column = await ask("node/column", { node: node.id, column: side.column });
    return [list(column.column), designer(column, node)];
  } catch (error) {
    if (error.stale) throw error;
    return [list(side.column), refusalOf(error)];
  }
}

function dialectChooser(then) {
  return chooser("SQL dialect", app.setup.dialects.map((name) => [name, name]), side.dialect, (name) => ((side.dialect = name), then()));
}

async function rulePanel(node) {
  const { conditions, plain, exact } = await ask("node/rule", { node: node.id, dialect: side.dialect });
  const { target, classes } = app.setup;
  const line = (word, ...text) => [h("span.muted", {}, word), h("span", {}, text)];
  const verdict = ofNumbers() ? ["about ", figure(node.prediction)] : [swatch(node.prediction), node.prediction];
  const mixes = [["Training", node.train], ["Held out", node.held]].filter(([, mix]) => mix);
  const cell = (mix, i) => h("td.number", {}, amount(mix.counts[i]), h("span.muted", {}, ` (${percent(mix.counts[i] / mix.rows, 1)})`));
  const counts = ofNumbers()
    ? h("tr", {}, h("th", {}, "Mean"), mixes.map(([, mix]) => h("td.number", {}, figure(mix.mean))))
    : classes.map((label, i) => mixes.some(([, mix]) => mix.counts[i]) && h("tr", {}, h("th", {}, swatch(label), label), mixes.map(([, mix]) => cell(mix, i))));
  const copier = (sql) => h("button", { onclick: ({ target: button }) => navigator.clipboard.writeText(`WHERE ${sql}`).then(() => (button.textContent = "Copied")) }, "Copy");
  return [
    h("div.rule", {}, conditions.length ? conditions.map((text, i) => line(i ? "and" : "if", text)) : line("for", "all rows"), line("then", `${target} is `, h("b", {}, verdict))),
    h(
      "table",
      {},
      h("thead", {}, h("tr", {}, h("td"), mixes.map(([label]) => h("th.number", {}, label)))),
      h("tbody", {}, counts, h("tr", {}, h("th", {}, "Rows"), mixes.map(([, mix]) => h("td.number", {}, amount(mix.rows))))),
    ),
    h("div.controls", {}, h("h3", {}, "As SQL"), h("span.spacer"), dialectChooser(drawPanel), copier(plain)),
    h("pre", { id: "sql" }, `WHERE ${plain}`),
    exact !== plain && h("details.small", {}, h("summary", {}, "With the rows that missing values send here"), copier(exact), h("pre", {}, `WHERE ${exact}`)),
  ];
}

async function rowsPanel(node) {
  const { columns, rows, total } = await ask("node/rows", { node: node.id });
  const cell = (text, i) => (text == null ? h("td.muted", {}, h("i", {}, "missing")) : h("td", {}, i === 0 && !ofNumbers() && swatch(text), text));
  const table = h("table", {}, h("thead", {}, h("tr", {}, columns.map((name) => h("th", {}, name)))), h("tbody", {}, rows.map((row) => h("tr", {}, row.map(cell)))));
  const which = rows.length < total ? `The first ${rows.length} of ` : "All ";
  return [h("p.muted.small", {}, `${which}${counted(total, "training row")}.`), h("div.sheet", { tabindex: 0 }, table)];
}

async function nuggetsPanel(node) {
  const { nuggets, total, summary } = await ask("node/nuggets", { node: node.id });
  const item = (nugget) =>
    h(
      "li.offer",
      {},
      h("div", {}, h("span.muted", {}, "if "), glued(nugget.if), h("span.muted", {}, " then "), h("b", {}, nugget.then)),
      h("div.muted.small", {}, h("b", {}, percent(nugget.right)), ` of ${counted(nugget.rows, "row")}, against ${percent(nugget.overall)} in the whole node`),
    );
  return [
    h("p.muted.small", {}, "Subgroups of this node in which the target differs by more than chance allows. They may show you the next split."),
    nuggets.length ? h("ol.offers", {}, nuggets.map(item)) : empty("No nugget stands out from chance here."),
    h("p.muted.small", {}, total > nuggets.length && `These are the first ${nuggets.length} of ${amount(total)}. `, summary),
  ];
}
