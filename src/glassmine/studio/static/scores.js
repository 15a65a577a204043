// The strip under the tree: its scores, gains and confusion matrix beside the automatic tree's.

const MEASURES = {
  risk: ["Risk", "The share of rows given a wrong class", -1, (value) => percent(value, 1)],
  cost: ["Cost per row", "The mean cost of the tree's decisions", -1, (value) => value.toFixed(3)],
  auc: ["AUC", "How well the tree ranks: 0.5 is chance and 1 is perfect", 1, (value) => value.toFixed(3)],
  rmse: ["RMSE", "The root of the mean squared error", -1, figure],
  mae: ["MAE", "The mean size of the error", -1, figure],
};
let scoredRows = "held-out";

function drawScores() {
  if (!app.setup.heldOut) scoredRows = "training";
  const [mine, theirs] = [app.state.scores[scoredRows], app.automatic?.[scoredRows]];
  const pick = (rows) => ((scoredRows = rows), drawScores(), byId("scores").querySelector("select").focus());
  const options = ["held-out", "training"].filter((rows) => app.state.scores[rows]).map((rows) => [rows, `${rows[0].toUpperCase()}${rows.slice(1)} rows`]);
  fill(
    byId("scores"),
    h("div", {}, scoreTable(chooser("Rows to score", options, scoredRows, pick), mine, theirs), app.failure && h("p.warning", {}, app.failure)),
    mine.gains && h("div", {}, h("h3", { title: app.setup.positive }, `Gains for '${app.setup.positive}'`), gainsChart(mine.gains, theirs?.gains)),
    mine.confusion && h("div.matrices", {}, confusion("Your tree", mine.confusion), theirs && confusion("Automatic", theirs.confusion)),
  );
}

function scoreTable(corner, mine, theirs) {
  const line = (key, [label, meaning, sign, text], own, other, gapText = text) => {
    const printed = (value) => Number(ofNumbers() && sign ? value.toPrecision(4) : value.toFixed(3));
    const gap = own != null && other != null ? printed(own) - printed(other) : 0;
    const verdict = sign * gap > 0 ? ".better" : sign ? ".worse" : ".muted";
    return h(
      "tr",
      { "data-measure": key },
      h("th", { scope: "row", title: meaning }, label),
      h("td.number.own", {}, own == null ? "–" : text(own)),
      h("td.number", {}, other != null ? text(other) : app.automatic || app.failure ? "–" : h("span.waiting")),
      h(`td.number${verdict}`, {}, gap ? `${gap > 0 ? "+" : "−"}${gapText(Math.abs(gap))}` : ""),
    );
  };
  const points = (gap) => (100 * gap).toFixed(1);
  const lines = Object.entries(MEASURES)
    .filter(([key]) => key in mine)
    .map(([key, measure]) => line(key, measure, mine[key], theirs?.[key], key === "risk" ? points : undefined));
  const heads = ["Your tree", "Automatic", "Gap"].map((text) => h("th.number", {}, text));
  const leaves = line("leaves", ["Leaves", null, 0, amount], app.state.scores.leaves, app.automatic?.leaves);
  return h("table", {}, h("thead", {}, h("tr", {}, h("th", {}, corner), heads)), h("tbody", {}, lines, leaves));
}

function gainsChart(mine, theirs) {
  const [left, top, width, height] = [32, 6, 160, 104];
  const curve = (gains, kind) => {
    const points = gains.map((gain, i) => `${left + (width * i) / (gains.length - 1)},${top + height * (1 - gain)}`);
    return svg("polyline", { class: kind, points: points.join(" ") });
  };
  const label = (x, y, anchor, text, kind) => svg("text", { x, y, "text-anchor": anchor, class: kind }, text);
  return svg(
    "svg",
    { class: "gains", width: 198, height: 128, role: "img", "aria-label": "The share found among the likeliest rows" },
    svg("rect", { x: left, y: top, width, height }),
    curve([0, 1], "chance"),
    theirs && curve(theirs, "theirs"),
    curve(mine, "mine"),
    label(left - 4, top + 8, "end", "100%"),
    label(left - 4, top + height / 2 + 3, "end", "found"),
    label(left - 4, top + height, "end", "0"),
    label(left + width / 2, top + height + 13, "middle", "rows taken, likeliest first"),
    label(left + width - 5, top + height - 19, "end", "yours", "mine"),
    label(left + width - 5, top + height - 6, "end", "automatic"),
  );
}

function confusion(title, matrix) {
  const { classes } = app.setup;
  const many = classes.length > 3;
  const name = (label, scope) => h("th", { scope, title: label, "aria-label": label }, many ? swatch(label) : h("span", {}, label));
  const row = (cells, actual) =>
    h("tr", {}, name(classes[actual], "row"), cells.map((count, i) => h(i === actual ? "td.number.right" : "td.number", {}, many && !count ? "·" : amount(count))));
  return h(
    "div",
    {},
    h("h3", {}, title),
    h(
      many ? "table.matrix.many" : "table.matrix",
      {},
      h(
        "thead",
        {},
        h("tr", {}, h("td"), h("th.axis", { colspan: classes.length }, "predicted")),
        h("tr", {}, h("th.axis", {}, many ? "" : "actual"), classes.map((label) => name(label, "col"))),
      ),
      h("tbody", {}, matrix.map(row)),
    ),
  );
}
