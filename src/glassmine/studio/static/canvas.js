// The tree: its layout, its cards, and panning and zooming, which change one transform and nothing else.

const CARD = { width: 216, height: 100, across: 16, down: 46 };
const MOST_CARDS = 600; // a larger tree opens with its lightest branches collapsed
const READABLE = 0.58; // the least scale at which the view follows the tree unasked

const canvas = {
  nodes: new Map(),
  folded: new Map(), // the user's own choices, by node
  shown: [],
  view: { x: 0, y: 0, scale: 1 },
  steered: false,
};

function setNodes(nodes) {
  for (const node of nodes) node.children = [];
  for (const node of nodes) {
    node.above = nodes[node.parent];
    node.above?.children.push(node);
    node.depth = node.above ? node.above.depth + 1 : 0;
  }
  for (const node of nodes.toReversed()) node.leaves = node.children.reduce((sum, child) => sum + child.leaves, 0) || 1;
  let room = MOST_CARDS - 1;
  for (const node of nodes.toSorted((one, other) => other.train.rows - one.train.rows)) {
    node.crowded = (room -= node.children.length) < 0 && node.depth > 0;
  }
  const before = canvas.nodes;
  canvas.nodes = new Map(nodes.map((node) => [node.id, node]));
  for (const id of canvas.folded.keys()) if (canvas.nodes.get(id)?.leaves !== before.get(id)?.leaves) canvas.folded.delete(id);
  while (!canvas.nodes.has(app.selected)) app.selected = app.selected.split(".").slice(0, -1).join(".") || "root";
  drawTree(before.get(app.selected));
}

const isOpen = (node) => node.children.length > 0 && !(canvas.folded.get(node.id) ?? node.crowded);

/** Subtrees are packed as closely as their outlines allow, and each parent is centred over its children. */
function layOut() {
  const shown = [];
  for (const node of canvas.nodes.values()) {
    node.visible = !node.above || (node.above.visible && isOpen(node.above));
    if (node.visible) shown.push(node);
  }
  for (const node of shown.toReversed()) {
    const [left, right] = [[], []];
    const children = isOpen(node) ? node.children : [];
    for (const child of children) {
      const shared = right.slice(0, child.left.length).map((edge, depth) => edge - child.left[depth]);
      child.offset = shared.length ? Math.max(...shared) + CARD.width + CARD.across : 0;
      child.left.forEach((edge, depth) => (left[depth] ??= edge + child.offset));
      child.right.forEach((edge, depth) => (right[depth] = edge + child.offset));
    }
    const middle = (children.at(-1)?.offset ?? 0) / 2;
    for (const child of children) child.offset -= middle;
    [node.left, node.right] = [left, right].map((side) => [0, ...side.map((edge) => edge - middle)]);
  }
  for (const node of shown) {
    node.x = node.above ? node.above.x + node.offset : 0;
    node.y = node.depth * (CARD.height + CARD.down);
  }
  return shown;
}

function card(node) {
  const inner = node.children.length > 0;
  const line = (label, mix) => [
    h("span.muted", {}, label),
    mixBar(mix),
    h("b.number", {}, mix.rows ? headline(mix, node.prediction) : "–"),
    h("span.number.muted", {}, amount(Math.round(mix.rows) || mix.rows)),
  ];
  const verdict = ofNumbers() ? figure(node.prediction) : node.prediction;
  const element = h(
    inner ? "div.card" : "div.card.leaf",
    {
      id: `node-${node.id}`,
      role: "treeitem",
      "data-node": node.id,
      "aria-level": node.depth + 1,
      "aria-expanded": inner && String(isOpen(node)),
      style: { left: `${node.x - CARD.width / 2}px`, top: `${node.y}px` },
    },
    h("div.condition", { title: node.condition }, glued(node.label)),
    h("div.figures", {}, line("training", node.train), node.held && line("held out", node.held)),
    !inner && h("span.verdict", { title: `Predicts ${verdict}` }, swatch(node.prediction), verdict),
    inner && h("span.fold", { title: "Collapse or open" }, isOpen(node) ? "−" : `+ ${counted(node.leaves, "leaf", "leaves")}`),
  );
  element.style.setProperty("--own", colourOf(node.prediction));
  return element;
}

function edge(node) {
  const [start, middle] = [node.above.y + CARD.height, node.y - CARD.down / 2];
  const d = `M${node.above.x} ${start}C${node.above.x} ${middle + 8} ${node.x} ${middle - 8} ${node.x} ${node.y}`;
  return svg("path", { d, "stroke-width": 1.5 + (9 * node.train.rows) / app.state.nodes[0].train.rows });
}

/** `anchor` is where the selected node stood before, so that it can stay under the pointer. */
function drawTree(anchor) {
  const was = anchor?.x;
  canvas.shown = layOut();
  for (const node of canvas.shown) [node.card, node.edge] = [card(node), node.above && edge(node)];
  fill(byId("cards"), canvas.shown.map((node) => node.card));
  fill(byId("edges"), canvas.shown.map((node) => node.edge));
  while (!canvas.nodes.get(app.selected).visible) app.selected = canvas.nodes.get(app.selected).above.id;
  const node = canvas.nodes.get(app.selected);
  if (!canvas.steered) fitTree(READABLE);
  else if (was != null) canvas.view.x += (was - node.x) * canvas.view.scale;
  markSelected();
  byId("hint").hidden = canvas.nodes.size > 1;
}

function markSelected() {
  const node = canvas.nodes.get(app.selected);
  byId("cards").querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  for (const old of byId("edges").querySelectorAll(".taken")) old.classList.remove("taken");
  for (let step = node; step.above; step = step.above) step.edge.classList.add("taken");
  node.card.setAttribute("aria-selected", "true");
  byId("canvas").setAttribute("aria-activedescendant", node.card.id);
  reveal(isOpen(node) ? node.children[0] : node);
  reveal(node);
}

function reveal(node) {
  const { view } = canvas;
  const { clientWidth: width, clientHeight: height } = byId("canvas");
  const [x, y, reach] = [view.x + node.x * view.scale, view.y + node.y * view.scale, (CARD.width / 2 + 12) * view.scale];
  view.x += Math.max(0, reach - x) - Math.max(0, x + reach - width);
  view.y += Math.max(0, 44 - y) - Math.max(0, y + (CARD.height + 24) * view.scale - height);
  applyView();
}

function fitTree(least) {
  const { clientWidth: width, clientHeight: height } = byId("canvas");
  const { left, right } = canvas.shown[0];
  const [low, high] = [Math.min(...left) - CARD.width / 2, Math.max(...right) + CARD.width / 2];
  const tall = left.length * (CARD.height + CARD.down) - CARD.down;
  const top = byId("legend").offsetHeight + 24;
  const snug = Math.min(1, (width - 40) / (high - low), (height - top - 28) / tall);
  const scale = Math.max(least, snug);
  const slack = Math.max(0, (high - low - (width - 40) / scale) / 2); // how far a wide tree can slide and still fill the view
  const middle = (low + high) / 2;
  const centre = middle + Math.max(-slack, Math.min(slack, canvas.nodes.get(app.selected).x - middle));
  canvas.view = { scale, x: width / 2 - centre * scale, y: top };
  applyView();
}

function applyView() {
  const { x, y, scale } = canvas.view;
  byId("plane").style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  byId("plane").classList.toggle("far", scale < 0.3);
}

function zoom(factor, x = byId("canvas").clientWidth / 2, y = byId("canvas").clientHeight / 2) {
  const { view } = canvas;
  const scale = Math.min(2, Math.max(0.01, view.scale * factor));
  canvas.view = { scale, x: x - ((x - view.x) * scale) / view.scale, y: y - ((y - view.y) * scale) / view.scale };
  canvas.steered = true;
  applyView();
}

function fitAll() {
  canvas.steered = false;
  fitTree(0.01);
}

function toggleFold(node) {
  if (!node.children.length) return;
  canvas.folded.set(node.id, isOpen(node));
  drawTree(node);
}

/** The node that an arrow key leads to. Left and right keep to the row. */
function neighbour(key) {
  const node = canvas.nodes.get(app.selected);
  if (key === "ArrowUp") return node.above;
  if (key === "ArrowDown" && !isOpen(node)) toggleFold(node);
  if (key === "ArrowDown") return node.children[0];
  const row = canvas.shown.filter((other) => other.depth === node.depth);
  return row[row.indexOf(node) + (key === "ArrowLeft" ? -1 : 1)];
}

function watchCanvas(select) {
  const area = byId("canvas");
  let press = null;
  area.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    press = { x: event.clientX, y: event.clientY, view: canvas.view, target: event.target, moved: false };
    area.setPointerCapture(event.pointerId);
  });
  area.addEventListener("pointermove", (event) => {
    if (!press) return;
    const [dx, dy] = [event.clientX - press.x, event.clientY - press.y];
    if (!press.moved && Math.hypot(dx, dy) < 4) return;
    press.moved = canvas.steered = true;
    canvas.view = { ...press.view, x: press.view.x + dx, y: press.view.y + dy };
    applyView();
  });
  area.addEventListener("pointerup", () => {
    const node = press && !press.moved && canvas.nodes.get(press.target.closest(".card")?.dataset.node);
    if (node) select(node.id);
    if (node && press.target.closest(".fold")) toggleFold(node);
    press = null;
  });
  area.addEventListener("pointercancel", () => (press = null));
  const wheel = (event) => {
    event.preventDefault();
    const { left, top } = area.getBoundingClientRect();
    zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.0015)), event.clientX - left, event.clientY - top);
  };
  area.addEventListener("wheel", wheel, { passive: false });
  new ResizeObserver(() => canvas.steered || (fitTree(READABLE), markSelected())).observe(area);
}
