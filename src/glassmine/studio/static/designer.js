// The custom split: a column by class, with cuts to drag or levels to regroup, and a preview that follows.

const CHART = { width: 400, margin: 10, top: 24, bars: 104, gap: 5, shares: 34, axis: 20 };
const FATES = {
  surrogates: "follow surrogate splits",
  share: "are shared among the branches",
  apart: "get a branch of their own",
  stop: "get this node's prediction",
};
const fateText = (fate) => FATES[fate] ?? `go to branch ${fate}`;

/** `column` is the server's view of one column in the node. */
function designer(column, node) {
  const { start, policy, blank } = column;
  const usual = start.missing === policy || (start.missing === "stop" && policy === "apart");
  let missing = usual ? null : (start.missing ?? null);
  const [fate, outcome] = [h("label.field"), h("div", { id: "preview", "aria-live": "polite" })];
  const editor = (column.levels ? groupEditor : cutEditor)(column, changed);
  const wish = () => ({ column: column.column, ...editor.value(), missing });
  const apply = h("button.primary", { id: "apply", onclick: () => edit(apply, { action: "split", split: wish() }) }, node.column ? "Replace the split" : "Split");

  let [asking, again] = [false, false];
  async function preview() {
    again = asking;
    if (asking) return;
    asking = true;
    try {
      const answer = await ask("node/preview", { node: node.id, split: wish() });
      const note = missing == null && blank.rows > 0 && h("p.muted.small", {}, `Missing values ${fateText(answer.missing)}.`);
      fill(outcome, h("h3", {}, "The branches", h("span.muted", {}, evidence(answer.statistics))), branchList(answer.branches), note);
    } catch (error) {
      if (error.stale) await refresh();
      fill(outcome, refusalOf(error));
    }
    asking = false;
    if (again) preview();
  }

  function changed() {
    const numbers = Array.from({ length: editor.parts() }, (_, i) => i + 1);
    if (missing > numbers.length) missing = null;
    const options = [[null, `go the ${app.setup.method} way`], ...[...numbers, ...Object.keys(FATES)].map((way) => [way, fateText(way)])];
    const list = chooser("Missing values", options, missing, (way) => ((missing = way), clearRefusals(), preview()));
    fill(fate, `Missing values (${blank.rows ? amount(blank.rows) : "none"} here)`, list);
    clearRefusals();
    preview();
  }

  changed();
  return [editor.element, fate, h("div.footing", {}, outcome, h("div.controls", {}, apply))];
}

function histogram({ bars, origin, step, kind }, place) {
  const tallest = Math.max(...bars.map((bar) => bar.rows));
  const [floor, base] = [CHART.top + CHART.bars, CHART.top + CHART.bars + CHART.gap + CHART.shares];
  const means = bars.filter((bar) => bar.rows).map((bar) => bar.mean);
  const [lowest, highest] = [Math.min(...means), Math.max(...means)];
  const shapes = bars.map((bar, i) => {
    if (!bar.rows) return null;
    const [x, width] = [place(origin + i * step) + 0.5, place(origin + step) - place(origin) - 1];
    const stack = (bottom, size) =>
      (bar.counts ?? [bar.rows]).map((count, c) => {
        const height = (size * count) / bar.rows;
        return count > 0 && svg("rect", { x, width, height, y: (bottom -= height), fill: colourOf(app.setup.classes[c]) });
      });
    const level = base - 3 - ((CHART.shares - 6) * (bar.mean - lowest)) / (highest - lowest || 1);
    const lower = bar.counts ? stack(base, CHART.shares) : svg("circle", { cx: x + width / 2, cy: level, r: 2.5, fill: "var(--ink)" });
    return svg("g", {}, svg("title", {}, `${counted(bar.rows, "row")}, ${headline(bar)} ${app.setup.positive ?? "on average"}`), stack(floor, Math.max(1, (CHART.bars * bar.rows) / tallest)), lower);
  });
  const every = step * ([1, 2, 5, 10].find((n) => bars.length / n <= (kind === "numeric" ? 8 : 4)) ?? 20);
  const ticks = [];
  for (let n = Math.ceil(origin / every); n * every <= origin + bars.length * step && ticks.length < 12; n++) {
    const value = Number((n * every).toPrecision(14));
    const text = kind === "numeric" ? String(value) : new Date(value * (kind === "date" ? 864e5 : 1e3)).toISOString().slice(0, 10);
    ticks.push(svg("text", { x: place(value), y: base + 14, "text-anchor": "middle" }, text));
  }
  return [shapes, ticks];
}

function cutEditor(column, changed) {
  const { origin, step, bars, gaps, kind } = column;
  const [span, room, bottom] = [bars.length * step, CHART.width - 2 * CHART.margin, CHART.top + CHART.bars + CHART.gap + CHART.shares];
  const place = (value) => CHART.margin + room * Math.min(1, Math.max(0, (value - origin) / span));
  const nearest = (value) => gaps.reduce((best, gap, i) => (Math.abs(gap[0] - value) < Math.abs(gaps[best][0] - value) ? i : best), 0);
  const typed = (text) => (kind === "numeric" ? Number(text) : Date.parse(`${text.trim().replace(" ", "T")}${text.includes(":") ? "Z" : ""}`) / (kind === "date" ? 864e5 : 1e3));
  const cuts = new Set();
  const [handles, boxes] = [svg("g"), h("span.cuts")];
  const chart = svg("svg", { class: "histogram", viewBox: `0 0 ${CHART.width} ${bottom + CHART.axis}` }, histogram(column, place), handles);
  const pointed = (event) => origin + (span * (new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse()).x - CHART.margin)) / room;

  function addCut(first) {
    const cut = {};
    const label = svg("text", { y: 13, "text-anchor": "middle" });
    const handle = svg(
      "g",
      { class: "handle", role: "slider", tabindex: 0, "aria-label": `Cut on ${column.column}` },
      svg("rect", { class: "reach", x: -9, width: 18, height: bottom }),
      svg("line", { y1: 18, y2: bottom + 2 }),
      svg("rect", { class: "grip", x: -5, y: 19, width: 10, height: 20, rx: 3 }),
      label,
    );
    const box = h("input", { "aria-label": "Cut", size: kind === "datetime" ? 18 : kind === "date" ? 10 : 7 });
    const show = ([value, text]) => {
      Object.assign(cut, { value, text });
      const x = place(Number.isFinite(value) ? value : origin);
      handle.setAttribute("transform", `translate(${x} 0)`);
      handle.setAttribute("aria-valuenow", value);
      handle.setAttribute("aria-valuetext", text);
      label.setAttribute("text-anchor", x < 40 ? "start" : x > CHART.width - 40 ? "end" : "middle");
      label.textContent = text;
      chip.style.order = document.activeElement === box ? chip.style.order : Math.round(x) - CHART.width;
      if (box.value !== text) box.value = text;
    };
    const move = (gap) => gap && gap[1] !== cut.text && (show(gap), changed());
    const remove = () => (cuts.delete(cut), handle.remove(), chip.remove(), add.focus(), changed());
    const chip = h("span.joined", {}, box, h("button", { "aria-label": "Remove this cut", onclick: remove }, "×"));
    box.addEventListener("input", () => (show([typed(box.value), box.value]), changed()));
    box.addEventListener("keydown", (event) => event.key === "Enter" && byId("apply").click());
    handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
    handle.addEventListener("pointermove", (event) => handle.hasPointerCapture(event.pointerId) && move(gaps[nearest(pointed(event))]));
    handle.addEventListener("keydown", (event) => {
      if (event.key === "ArrowLeft") move(gaps.findLast(([value]) => value < cut.value));
      if (event.key === "ArrowRight") move(gaps.find(([value]) => value > cut.value));
      if (event.key === "Delete") remove();
    });
    cuts.add(cut);
    handles.append(handle);
    boxes.append(chip);
    show(first);
  }

  /** The free gap that is furthest from every cut and from both ends. */
  function widest() {
    const taken = [origin, origin + span, ...[...cuts].map((cut) => cut.value).filter(Number.isFinite)];
    const clearance = ([value]) => Math.min(...taken.map((other) => Math.abs(other - value)));
    return gaps.reduce((best, gap) => (clearance(gap) > clearance(best) ? gap : best));
  }

  const add = h("button", { disabled: !gaps.length, onclick: () => (addCut(widest()), changed()) }, "Add a cut");
  chart.addEventListener("dblclick", (event) => gaps.length && !event.target.closest(".handle") && (addCut(gaps[nearest(pointed(event))]), changed()));
  column.cuts.forEach(addCut);
  if (!cuts.size && gaps.length && !column.start.missing) addCut(widest());
  const lower = ofNumbers() ? "their mean" : "each class's share";
  return {
    element: h("div", {}, chart, h("p.muted.small", {}, `Rows above, and ${lower} below. Drag a cut, or type it.`), h("div.controls", {}, boxes, add)),
    parts: () => cuts.size + 1,
    value: () => ({ cuts: [...cuts].sort((one, other) => one.value - other.value).map((cut) => cut.text) }),
  };
}

function groupEditor({ levels, start, kind }, changed) {
  const present = new Map(levels.map((level) => [level.name, level]));
  const groups = start.groups?.map((group) => [...group]) ?? [[...present.keys()], []];
  const rate = (level) => level.mean ?? level.counts[app.setup.classes.indexOf(app.setup.positive)] / level.rows;
  const ranked = kind === "ordinal" ? levels : levels.toSorted((one, other) => rate(other) - rate(one));
  const unplaced = levels.map((level) => level.name).filter((name) => !groups.flat().includes(name));
  if (unplaced.length) groups.push(unplaced);
  const element = h("div");
  let dragged = null;

  function regroup(change, focused) {
    change();
    draw();
    element.querySelector(focused)?.focus({ preventScroll: true });
    changed();
  }

  function move(name, to) {
    const change = () => {
      const from = groups.find((group) => group.includes(name));
      from.splice(from.indexOf(name), 1);
      (groups[to] ??= []).push(name);
    };
    regroup(change, `[data-level="${ranked.indexOf(present.get(name))}"] select`);
  }

  function box(group, i) {
    const places = [...groups.map((_, n) => [n, String(n + 1)]), [groups.length, "new"]];
    const line = (level) =>
      h(
        "div.level",
        { draggable: "true", "data-level": ranked.indexOf(level), ondragstart: (event) => ((dragged = level.name), event.dataTransfer.setData("text/plain", "")) },
        h("span.condition", { title: level.name }, level.name),
        mixBar(level),
        h("b.number", {}, headline(level)),
        h("span.number.muted", {}, amount(level.rows)),
        chooser(`Branch of ${level.name}`, places, i, (to) => move(level.name, to)),
      );
    const merge = () => regroup(() => groups[i ? i - 1 : 1].push(...groups.splice(i, 1)[0]), ".controls button");
    const members = ranked.filter((level) => group.includes(level.name));
    return h(
      "div.group",
      { ondragover: (event) => event.preventDefault(), ondrop: (event) => (event.preventDefault(), dragged != null && move(dragged, i), (dragged = null)) },
      h("h3", {}, `Branch ${i + 1}`, groups.length > 2 && h("button.quiet", { title: "Its levels join the next branch over", onclick: merge }, "Remove")),
      members.length ? members.map(line) : h("p.muted.small", {}, "Drag levels here."),
    );
  }

  function draw() {
    const apart = () => groups.splice(0, groups.length, ...ranked.map((level) => [level.name]));
    const buttons = [
      h("button", { onclick: () => regroup(() => groups.push([]), ".controls button") }, "Add a branch"),
      levels.length <= 24 && h("button", { onclick: () => regroup(apart, ".controls button + button") }, "A branch per level"),
    ];
    fill(element, groups.map(box), h("div.controls", {}, buttons));
  }

  draw();
  return { element, parts: () => groups.length, value: () => ({ groups, others: start.others === "stop" ? "stop" : "missing" }) };
}
