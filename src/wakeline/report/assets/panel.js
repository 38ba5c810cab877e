// The side panel and the detail card, and the words and units that they use.
"use strict";

const swatch = (colour) => el("span", { className: "swatch", style: `background:${colour}` });
const badge = (text, colour) => el("span", { className: "badge", style: `background:${colour}` }, text);
const counted = (count, noun) => `${shown(count)} ${noun}${count === 1 ? "" : "s"}`;
const routeName = (route) => (/^\d+$/.test(route.label) ? `Route ${route.label}` : route.label);
const trackName = (name, id) => (name ? `${name} (${id})` : id);
/** A reason without its time and place, for a list that shows those otherwise. */
const brief = (reason) => reason?.replace(/ from .*?\. /, ". ");
const matches = (query, ...texts) => texts.some((text) => text?.toLowerCase().includes(query));

function lengthText(length) {
  if (!DATA.geographic) return shown(length);
  return length < 1000 ? `${shown(length)} m` : `${shown(length / 1000)} km`;
}

function speedText(speed) {
  if (speed == null) return "–";
  return DATA.geographic ? `${shown(speed * (3600 / 1852))} kn (${shown(speed * 3.6)} km/h)` : `${shown(speed)} a second`;
}

function durationText(seconds) {
  if (seconds < 120) return `${shown(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${shown(seconds / 3600)} h`;
}

function timeText(seconds) {
  const date = new Date(seconds * 1000);
  if (seconds == null || isNaN(date)) return "–";
  return (DATA.dated ?? seconds >= 1e8) ? `${date.toISOString().slice(0, 19).replace("T", " ")} UTC` : `${shown(seconds)} s`;
}

/** Where a route leads, from its start to its end. */
function headingText({ points }) {
  const between = (a, b) => [(b[0] - a[0]) * Math.cos((a[1] * Math.PI) / 180), b[1] - a[1]];
  const [east, north] = between(points[0], points.at(-1));
  const reach = Math.max(...points.map((point) => Math.hypot(...between(points[0], point))));
  if (Math.hypot(east, north) < 0.3 * reach) return "↻ round trip";
  const words = ["↑ north", "↗ north-east", "→ east", "↘ south-east", "↓ south", "↙ south-west", "← west", "↖ north-west"];
  return words.at(Math.round((Math.atan2(east, north) * 4) / Math.PI));
}

/** A line of the list, which calls `choose` when it is clicked. */
function listItem({ key, mark, heading, aside, text, extra }, choose) {
  const top = el("span", { className: "top" }, el("b", {}, heading), el("span", {}, aside));
  const words = el("span", { className: "words" }, top, el("span", { className: "text" }, text), extra);
  const button = el("button", { onclick: choose }, mark, words);
  button.dataset.key = key;
  return el("li", {}, button);
}

function fillList(items, whenEmpty) {
  byId("list").replaceChildren(...(items.length ? items : [el("li", { className: "note" }, whenEmpty)]));
}

/** Mark the line of the list with this key as the current one. */
function markCurrent(key, reveal = true) {
  for (const button of byId("list").querySelectorAll("button")) {
    button.ariaCurrent = button.dataset.key === key ? "true" : null;
    if (button.ariaCurrent && reveal) button.scrollIntoView({ block: "nearest" });
  }
}

/** `[name, value]` pairs as a small table; pairs without a value are left out. */
function figures(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== "");
  return el("dl", {}, known.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

function routeFigures(route) {
  return figures([
    ["Tracks", shown(route.count)],
    ["Direction", headingText(route)],
    ["Length", lengthText(route.length)],
    ["Corridor width", lengthText(route.width)],
    ["Typical speed", speedText(route.speed)],
    ["Typical duration", durationText(route.duration)],
  ]);
}

/** Fill the detail card. Its button and the Escape key call `close`. */
function showDetail(heading, close, ...content) {
  const button = el("button", { className: "close", ariaLabel: "Close", onclick: close }, "×");
  byId("detail").replaceChildren(el("div", {}, button, el("h2", {}, heading), content));
  byId("detail").hidden = false;
  document.onkeydown = (event) => event.key === "Escape" && close();
}

function hideDetail() {
  byId("detail").hidden = true;
  document.onkeydown = null;
}
