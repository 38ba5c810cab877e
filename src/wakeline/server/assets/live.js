// The live page. It asks for the next picture only once the last is drawn, so a slow browser is never flooded.
"use strict";

const PAUSE_MS = 1000;
const MOST_LISTED = 100;
const STATUS_COLOURS = { new: STATE_COLOURS.outlier, acknowledged: "#8292a2", ordinary: STATE_COLOURS["on route"] };

let map;
let tab = "alerts";
/** `alert:ID` or `track:ID`. */
let selected;
/** What each part of the page shows, so that it is rebuilt only when that changes and clicks are not lost. */
const onShow = {};
const changed = (part, value) => onShow[part] !== (onShow[part] = JSON.stringify(value));
const position = (record) => (DATA.geographic ? [record.lon, record.lat] : [record.x, record.y]);
const secondsOf = (time) => (typeof time === "string" ? Date.parse(time) / 1000 : time);

async function ask(path, method = "GET") {
  const headers = sessionStorage.token ? { Authorization: `Bearer ${sessionStorage.token}` } : {};
  const response = await fetch(path, { method, headers, signal: AbortSignal.timeout(30000) });
  const body = await response.json();
  if (!response.ok) throw Object.assign(new Error(body.detail), { status: response.status });
  return body;
}

function warn(texts) {
  if (changed("warnings", texts)) byId("warnings").replaceChildren(...texts.map((text) => el("p", {}, text)));
}

function drawTraffic({ targets, trails }) {
  const size = targets.length > 2000 ? 0.55 : 0.9;
  const points = targets.map(([id, name, state, x, y, course]) =>
    feature("Point", map.place(x * DATA.step, y * DATA.step), {
      colour: STATE_COLOURS[state],
      shape: course < 0 || state === "waiting" ? "dot" : "target",
      course,
      size: state === "outlier" ? 1.15 : state === "waiting" ? 0.8 * size : size,
      pick: `track:${id}`,
      tip: trackName(name, id),
    }),
  );
  const lines = trails.map(([id, state, steps]) =>
    feature("LineString", map.unpack(steps), {
      colour: STATE_COLOURS[state],
      opacity: state === "outlier" ? 0.9 : 0.75,
      weight: state === "outlier" ? 2.2 : 1.6,
      pick: `track:${id}`,
      tip: id,
    }),
  );
  map.show("targets", points);
  map.show("trails", lines);
}

function drawStatus({ status, hidden }) {
  const facts = [[status.targets, "targets"], [status.new_alerts, "new alerts"], [status.points_a_second, "points a second"]];
  byId("facts").replaceChildren(...facts.map(([value, name]) => el("div", {}, el("b", {}, shown(value)), el("span", {}, name))));
  const sources = status.sources.map((source) => `${source.name}: ${source.state}`);
  byId("subtitle").textContent = [status.time != null && timeText(secondsOf(status.time)), ...sources].filter(Boolean).join(" · ");
  warn([...status.warnings, ...(hidden ? [`Zoom in to see ${counted(hidden, "more target")}.`] : [])]);
}

function alertItem(alert) {
  const key = `alert:${alert.id}`;
  const line = {
    key,
    mark: badge(alert.status === "new" ? "new" : "✓", STATUS_COLOURS[alert.status]),
    heading: trackName(alert.name, alert.track_id),
    aside: timeText(secondsOf(alert.time)).replace(/^\d+-(.*):\d\d UTC$/, "$1"),
    text: alert.status === "ordinary" ? "Marked ordinary" : brief(alert.reason),
  };
  return listItem(line, () => choose(key, true));
}

function trackItem(track) {
  const key = `track:${track.track_id}`;
  const route = map.routeByLabel.get(String(track.route));
  const text = [route ? `on ${routeName(route)}` : track.state, track.type].filter(Boolean).join(" · ");
  const line = { key, mark: badge("", STATE_COLOURS[track.state]), heading: trackName(track.name, track.track_id), text };
  return listItem(line, () => choose(key, true));
}

/** The list of the current tab; a search looks through both. */
async function refreshList() {
  const wanted = () => [byId("search").value.trim(), tab];
  const [search, kind] = wanted();
  const query = new URLSearchParams({ search, limit: MOST_LISTED });
  const fetched = (name) => (search || kind === name ? ask(`api/${name}?${query}`) : []);
  const [tracks, alerts] = await Promise.all([fetched("tracks"), fetched("alerts")]);
  const items = [...tracks.map(trackItem), ...alerts.map(alertItem)];
  if (String(wanted()) !== String([search, kind]) || !changed("list", [search, kind, items.map((item) => item.innerHTML)])) return;
  if (Math.max(tracks.length, alerts.length) === MOST_LISTED) items.push(el("li", { className: "note" }, "Search to find more."));
  fillList(items, search ? "Nothing has that name or identity." : kind === "alerts" ? "No alerts so far." : "No targets so far.");
  markCurrent(selected, false);
}

function actions(number, status) {
  const problem = el("p", { className: "problem" });
  const act = (verb) => ask(`api/alerts/${number}/${verb}`, "POST").then(refreshPanel, (error) => (problem.textContent = error.message));
  const button = (verb, text, disabled, title) => el("button", { id: verb, disabled, title, onclick: () => act(verb) }, text);
  const buttons = [
    button("acknowledge", "Acknowledge", status !== "new", "Note that you have seen this alert"),
    button("ordinary", "Mark ordinary", status === "ordinary", "Teach the model that tracks like this one are ordinary"),
  ];
  return el("div", { id: "actions" }, el("div", { className: "actions" }, buttons), problem);
}

function showRecord(record, route, alert) {
  const rows = [
    ["Verdict", badge(record.state, STATE_COLOURS[record.state])],
    ["Alert", alert?.status],
    ["Nearest route", route && el("span", {}, swatch(route.colour), routeName(route))],
    ["p-value", record.p_value == null ? null : shown(record.p_value)],
    ["Type", record.type && `${record.type} (${Math.round(100 * record.type_confidence)}%)`],
    [record.id ? "Alert at" : "Last heard", timeText(secondsOf(record.time))],
    ["Speed", record.speed == null ? null : speedText(record.speed)],
    ["Course", record.course == null ? null : `${Math.round(record.course)}°`],
    ["Altitude", record.alt == null ? null : DATA.geographic ? `${shown(record.alt / 0.3048)} ft (${shown(record.alt)} m)` : shown(record.alt)],
  ];
  const reason = record.state === "waiting" ? "Not judged yet: it is not under way, or has only just been heard." : record.reason;
  const facts = el("div", { id: "record" }, reason && el("p", {}, reason), figures(rows), record.trail.time.length > 0 && pValueChart(record.trail, DATA.risk));
  const heading = trackName(record.name, record.track_id);
  if (!changed("detail", [selected, heading, alert?.id, alert?.status])) return byId("record").replaceWith(facts);
  showDetail(heading, () => choose(undefined), facts, alert && actions(alert.id, alert.status));
}

async function refreshDetail(move) {
  const key = selected;
  const [, kind, id] = key?.match(/^(alert|track):(.*)$/s) ?? [];
  if (!kind) return;
  const record = await ask(`api/${kind}s/${encodeURIComponent(id)}`).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
  const alert = kind === "alert" ? record : record?.alert && (await ask(`api/alerts/${record.alert}`));
  if (!record || key !== selected) return; // A track that has ended stays as it was last seen.
  const isThisModels = (record.model ?? DATA.model) === DATA.model; // An earlier model had other routes.
  const route = isThisModels ? map.routeByLabel.get(String(record.nearest_route)) : undefined;
  const [xs, ys] = position(record.trail);
  const points = map.line(xs.length ? xs.map((x, at) => [x, ys[at]]) : [position(record)]);
  showRecord(record, route, alert);
  drawFocus(points, STATE_COLOURS[record.state], route, alert);
  if (move) map.fit([...points, ...(route?.points ?? [])]);
}

function drawFocus(points, colour, route, alert) {
  const mark = { colour: STATE_COLOURS.outlier, text: "!", rank: 0 };
  map.show("focus", points ? [feature("LineString", points, { colour })] : []);
  map.show("marks", alert ? [feature("Point", map.place(...position(alert), points[0][0]), mark)] : []);
  if (changed("route", route?.index ?? null)) map.showRoutes({ chosen: route, strength: 0.35, corridors: 0.06, text: routeName });
}

function choose(pick, move = false) {
  const route = pick?.startsWith("route:") ? map.routes[pick.slice(6)] : undefined;
  selected = pick;
  delete onShow.detail;
  markCurrent(pick, false);
  drawFocus(undefined, undefined, route);
  if (route) showDetail([swatch(route.colour), routeName(route)], () => choose(undefined), routeFigures(route));
  else if (!pick) hideDetail();
  refreshDetail(move).catch(console.warn);
}

const refreshPanel = () => Promise.all([refreshList(), refreshDetail(false)]);

async function open() {
  Object.assign(DATA, await ask("api/map"));
  document.querySelector("h1").textContent = DATA.title;
  map = new TrafficMap(DATA, choose);
  map.legend(Object.entries(STATE_COLOURS).map(([state, colour]) => [colour, state]));
  drawFocus();
  byId("search").oninput = () => refreshList().catch(console.warn);
  for (const button of document.querySelectorAll(".tabs button")) {
    button.onclick = () => {
      tab = button.value;
      for (const each of button.parentNode.children) each.ariaPressed = String(each === button);
      byId("search").oninput();
    };
  }
}

async function refresh() {
  if (!map) await open();
  const picture = await ask(`api/picture?${new URLSearchParams(map.view())}`);
  drawStatus(picture);
  if (changed("traffic", [picture.status.batches, picture.status.targets, map.view()])) drawTraffic(picture);
  await Promise.all([refreshPanel(), map.drawn()]);
}

async function keepUp() {
  try {
    if (!document.hidden) await refresh();
    byId("sign-in").hidden = true;
  } catch (error) {
    byId("sign-in").hidden = error.status !== 401;
    warn([error.status === 401 ? "This server needs its token." : `No contact with the server (${error.message}). What you see is out of date.`]);
  }
  setTimeout(keepUp, PAUSE_MS);
}

/** A token comes after the # of the address, which browsers send to nobody. */
function takeToken() {
  if (!location.hash.startsWith("#token=")) return;
  sessionStorage.token = decodeURIComponent(location.hash.slice(7));
  history.replaceState(null, "", location.pathname);
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.token = byId("token").value.trim();
};
window.onhashchange = takeToken;
takeToken();
keepUp();
