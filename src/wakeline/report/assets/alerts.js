// The alerts report. Its tracks come ranked, the alerts first.
"use strict";

const MOST_FOUND = 200;
const map = new TrafficMap(DATA, (pick) => choose(pick, false));
const tracks = DATA.tracks.map((track, index) => ({ ...track, index, key: `track:${index}`, points: map.unpack(track.line) }));
const alerts = tracks.filter((track) => track.state === "outlier");
const faint = Math.max(0.1, Math.min(0.5, 6 / Math.sqrt(tracks.length)));
const colourOf = (track) => (track.state === "on route" ? NO_ROUTE : STATE_COLOURS[track.state]);

function draw(track, route) {
  const dim = track || route ? 0.25 : 1;
  const properties = (each) => ({ colour: colourOf(each), pick: each.key, tip: trackName(each.name, each.id) });
  const lines = tracks.map((each) => {
    const [weight, opacity] = each.state === "outlier" ? [2, 0.9] : [0.8, faint];
    return feature("LineString", each.points, { ...properties(each), weight, opacity: dim * opacity });
  });
  const marks = (track ? [track] : alerts).filter((each) => each.alert_x != null).map((each) =>
    feature("Point", map.place(each.alert_x, each.alert_y, each.points[0][0]), {
      ...properties(each),
      text: String(each.index + 1),
      rank: each.index,
    }),
  );
  map.show("trails", lines.slice(0, alerts.length));
  map.show("tracks", lines.slice(alerts.length));
  map.show("marks", marks);
  map.show("focus", track ? [feature("LineString", track.points, { colour: track.state === "outlier" ? colourOf(track) : "#14212e" })] : []);
  map.showRoutes({ chosen: route, strength: 0.45, text: routeName });
}

function choose(pick, move = true) {
  const [kind, index] = pick?.split(":") ?? [];
  const track = kind === "track" ? tracks[index] : undefined;
  const route = kind === "route" ? map.routes[index] : map.routeByLabel.get(track?.nearest_route);
  const close = () => (choose(undefined), map.fit());
  draw(track, route);
  markCurrent(pick);
  if (track) {
    const rows = [
      ["Verdict", badge(track.state, STATE_COLOURS[track.state])],
      ["p-value", shown(track.p_value)],
      ["Alert at", track.alert_time == null ? null : timeText(track.alert_time)],
      ["Start", timeText(track.start)],
      ["Duration", durationText(track.end - track.start)],
      ["Nearest route", route && el("span", {}, swatch(route.colour), routeName(route))],
    ];
    showDetail(trackName(track.name, track.id), close, track.reason && el("p", {}, track.reason), figures(rows));
  } else if (route) showDetail([swatch(route.colour), routeName(route)], close, routeFigures(route));
  else hideDetail();
  if (move && track) map.fit([...track.points, ...(route?.points ?? [])]);
}

function trackItem(track) {
  const line = {
    key: track.key,
    mark: badge(track.state === "outlier" ? String(track.index + 1) : "", STATE_COLOURS[track.state]),
    heading: trackName(track.name, track.id),
    aside: `p = ${shown(track.p_value)}`,
    text: brief(track.reason) || track.state,
  };
  return listItem(line, () => choose(track.key));
}

function list() {
  const query = byId("search").value.trim().toLowerCase();
  if (!query) return fillList(alerts.map(trackItem), "No alerts: every track resembles the history.");
  const found = tracks.filter((track) => matches(query, track.id, track.name));
  fillList(found.slice(0, MOST_FOUND).map(trackItem), "No track on this map has that name or identity.");
}

byId("search").oninput = list;
map.legend([[STATE_COLOURS.outlier, "outlier"], [STATE_COLOURS["seen before"], "seen before"], [NO_ROUTE, "on route"], [QUIET_ROUTE, "routes"]]);
list();
draw();
