// The routes report.
"use strict";

const map = new TrafficMap(DATA, (pick) => choose(pick, false));
const tracks = DATA.tracks.map((track) => ({ ...track, points: map.unpack(track.line), route: map.routeByLabel.get(track.route) }));
const faint = Math.max(0.1, Math.min(0.45, 7 / Math.sqrt(tracks.length)));

/** Draw everything; with a `chosen` route, bring out its tracks. A chosen null stands for no route. */
function draw(chosen) {
  const lines = tracks.map((track, index) =>
    feature("LineString", track.points, {
      colour: track.route?.colour ?? NO_ROUTE,
      opacity: chosen === undefined ? faint : (track.route ?? null) === chosen ? 0.6 : 0.05,
      weight: 0.8,
      pick: `track:${index}`,
      tip: trackName(track.name, track.id),
    }),
  );
  map.show("tracks", lines);
  map.showRoutes({ chosen, strength: chosen === null ? 0.14 : 1 });
}

/** The names that are seen most often among these tracks. */
function regulars(members) {
  const counts = new Map();
  for (const track of members) {
    const name = track.name ?? track.id.replace(/#\d+$/, "");
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const ranked = [...counts].filter(([, count]) => count > 1).sort((a, b) => b[1] - a[1]);
  return ranked.slice(0, 4).map(([name]) => name).join(", ");
}

function choose(pick, move = true) {
  const [kind, index] = pick?.split(":") ?? [];
  const track = kind === "track" ? tracks[index] : undefined;
  const route = kind === "route" ? map.routes[index] : kind === "none" ? null : track?.route;
  const close = () => (choose(undefined), map.fit());
  draw(route);
  markCurrent(route ? `route:${route.index}` : pick);
  map.show("focus", track ? [feature("LineString", track.points, { colour: "#14212e" })] : []);
  if (track) {
    const rows = [["Route", route ? routeName(route) : "none"], ["Start", timeText(track.start)], ["Duration", durationText(track.end - track.start)]];
    showDetail(trackName(track.name, track.id), close, figures(rows));
  } else if (route) {
    const names = regulars(tracks.filter((member) => member.route === route));
    showDetail([swatch(route.colour), routeName(route)], close, routeFigures(route), figures([["Most often", names]]));
  } else hideDetail();
  if (move) map.fit(route?.points);
}

function routeItem(route, busiest) {
  const key = `route:${route.index}`;
  const line = {
    key,
    mark: badge(/^\d+$/.test(route.label) ? route.label : "", route.colour),
    heading: routeName(route),
    aside: counted(route.count, "track"),
    text: `${headingText(route)} · ${lengthText(route.length)} · ${durationText(route.duration)}`,
    extra: el("span", { className: "bar", style: `width:${(100 * route.count) / busiest}%;background:${route.colour}` }),
  };
  return listItem(line, () => choose(key));
}

const items = map.routes.map((route) => routeItem(route, map.routes[0].count));
if (items.length && tracks.some((track) => !track.route)) {
  const line = { key: "none", mark: badge("", NO_ROUTE), heading: "On no route", text: "Tracks with too few others like them" };
  items.push(listItem(line, () => choose("none")));
}
fillList(items, "No routes were found: too few tracks resemble each other. Learn from a longer history.");
draw();
