// What every part of the page uses. Text from the data only ever becomes text nodes and attribute values.

const app = { setup: null, state: null, automatic: null, selected: "root" };
const byId = (id) => document.getElementById(id);

function furnished(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter((child) => child !== false && child != null));
  return element;
}

/** An element from "tag.class.class", its attributes and listeners, and its children. */
function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return furnished(document.createElement(tag), { class: classes.join(" ") || null, ...properties }, children);
}

function svg(tag, properties = {}, ...children) {
  return furnished(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

/** A drop-down list of [value, text] pairs. Values keep their types. */
function chooser(label, options, current, choose) {
  const items = options.map(([value, text]) => h("option", { selected: value === current }, text));
  return h("select", { "aria-label": label, onchange: (e) => choose(options[e.target.selectedIndex][0]) }, items);
}

const COUNT = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const FIGURE = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const amount = (count) => COUNT.format(count);
const figure = (value) => (value == null ? "–" : FIGURE.format(value));
const percent = (share, decimals = 0) => (Number.isFinite(share) ? `${(100 * share).toFixed(decimals)}%` : "–");
const counted = (count, noun, plural = `${noun}s`) => `${amount(count)} ${count === 1 ? noun : plural}`;
const ofNumbers = () => app.setup.classes.length === 0;
const colourOf = (label) => app.setup.colours[app.setup.classes.indexOf(label)] ?? "var(--accent)";
const swatch = (label) => h("i.swatch", { style: { background: colourOf(label) } });
const evidence = (statistics) => Object.entries(statistics).map((pair) => pair.join(" ").replaceAll(" ", "\u00a0")).join(", ");

/** The share of the class of interest where there are two classes, else of the one predicted; or the mean. */
function headline(mix, prediction) {
  if (ofNumbers()) return figure(mix.mean);
  const { classes, positive } = app.setup;
  return percent(mix.counts[classes.indexOf(classes.length > 2 && prediction != null ? prediction : positive)] / mix.rows);
}

/** A bar of the classes in some rows. For a number, its length is the mean, with the root's in the middle. */
function mixBar(mix) {
  const bar = h("span.mix");
  if (!mix.rows) return bar;
  let parts;
  if (ofNumbers()) {
    const centre = app.state.nodes[0].train.mean;
    parts = [["var(--accent)", 0.5 + (mix.mean - centre) / (2 * Math.abs(centre) || 1)], ["var(--faint)", 1]];
  } else {
    parts = mix.counts.map((count, i) => [app.setup.colours[i], count / mix.rows]);
    bar.title = mix.counts.flatMap((count, i) => (count ? `${app.setup.classes[i]}: ${amount(count)}` : [])).join("\n");
  }
  let end = 0;
  const stops = parts.filter(([, share]) => share > 0).map(([colour, share]) => `${colour} 0 ${100 * (end += share)}%`);
  bar.style.background = `linear-gradient(90deg, ${stops.join(", ")})`;
  return bar;
}

/** A comparison stays on one line with its value. */
const glued = (condition) => condition.replace(/(?<=[<>=]) (?=[-\d])/g, "\u00a0");

/** The branches of a split, without the name of the column that they all share. */
function branchList(branches) {
  const brief = (text, column) => (text.startsWith(`${column} `) ? text.slice(column.length + 1).replace(/^= |^in \{(.*)\}/s, "$1") : text.replace(` ${column} <`, " x <"));
  const line = ({ condition, label, name, train, prediction }) => [
    h("span.condition", { title: condition }, glued(brief(label, name))),
    mixBar(train),
    h("b.number", {}, headline(train, prediction)),
    h("span.number.muted", {}, amount(train.rows)),
  ];
  return h("div.branches", {}, branches.map(line));
}

const empty = (text) => h("p.empty", {}, text);
const waiting = (text) => h("p.empty.waiting", {}, text);

class Refusal extends Error {}

/** The server's answer. A refusal is thrown, with `stale` set if another tab has edited the tree. */
async function ask(path, question) {
  const body = question && JSON.stringify({ revision: app.state.revision, ...question });
  const response = await fetch(path + location.search, { method: body ? "POST" : "GET", body }).catch(() => null);
  if (!response || response.status === 403) {
    throw new Refusal("The studio has stopped. Your work is saved: start it again and open the address that it prints.");
  }
  if (response.status >= 500) throw new Refusal("The studio met a fault, which its terminal shows. The tree is unchanged.");
  if (response.headers.get("content-type") !== "application/json") return response.blob();
  const answer = await response.json();
  if (answer.refusal) throw Object.assign(new Refusal(answer.refusal), { stale: answer.stale });
  return answer;
}

const refusalOf = (error) => h("p.warning.refusal", { role: "alert" }, error.message);

function clearRefusals() {
  for (const old of document.querySelectorAll(".refusal")) old.remove();
}
