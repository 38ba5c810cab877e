// How the map looks: its layers from the bottom up, and the small pictures that they use.
"use strict";

const STATE_COLOURS = { "on route": "#0d9467", "seen before": "#d98a06", outlier: "#dc2626", waiting: "#8292a2" };
const [NO_ROUTE, QUIET_ROUTE] = ["#8292a2", "#4f83b8"];
const [WATER, LAND] = ["#dcebf5", "#f6f4ee"];
const SOURCES = ["land", "seas", "grid", "airports", "tracks", "routes", "trails", "focus", "labels", "marks", "targets"];

/** A line of so many pixels when the map opens, a little wider when zoomed in. */
const growing = (pixels, zoom) =>
  ["interpolate", ["linear"], ["zoom"], zoom - 2, ["*", 0.6, pixels], zoom, pixels, zoom + 3, ["*", 1.4, pixels]];

function mapLayers(data, zoom) {
  const get = (name) => ["get", name];
  const picture = (kind, text = "") => ["concat", `${kind}|`, get("colour"), "|", text];
  const round = { "line-cap": "round", "line-join": "round" };
  const always = { "icon-allow-overlap": true, "icon-ignore-placement": true };
  const line = (id, source, paint, layout = {}) => ({ id, source, type: "line", paint, layout: { ...round, ...layout } });
  const symbol = (id, source, layout, paint = {}) => ({ id, source, type: "symbol", layout, paint });
  const arrows = { "symbol-placement": "line", "icon-image": picture("arrow") };
  // Each route keeps to the right of its centre line, so that both directions of a lane can be seen.
  const route = (extra) => ({
    "line-width": growing(["+", extra, get("weight")], zoom),
    "line-offset": growing(["*", 0.5, get("weight")], zoom),
    "line-opacity": get("opacity"),
  });
  const track = { "line-color": get("colour"), "line-opacity": get("opacity"), "line-width": growing(get("weight"), zoom) };
  const busiestOnTop = { "line-sort-key": get("order") };
  return [
    { id: "water", type: "background", paint: { "background-color": data.land ? WATER : "#f7f9fb" } },
    { id: "land", source: "land", type: "fill", paint: { "fill-color": LAND, "fill-outline-color": "#b4c6d3" } },
    { id: "seas", source: "seas", type: "fill", paint: { "fill-color": WATER } },
    ...(data.tiles ? [{ id: "tiles", source: "tiles", type: "raster", paint: { "raster-saturation": -0.6 } }] : []),
    line("grid", "grid", { "line-color": "#5c6b7a", "line-opacity": 0.12 }),
    line("corridors", "routes", {
      "line-color": get("colour"),
      "line-opacity": get("corridorOpacity"),
      "line-width": ["interpolate", ["exponential", 2], ["zoom"], 0, get("corridor"), 24, ["*", 2 ** 24, get("corridor")]],
    }, { "line-cap": "butt" }),
    line("tracks", "tracks", track),
    line("route-edges", "routes", { ...route(1.1), "line-color": "#fff" }, busiestOnTop),
    line("routes", "routes", { ...route(0), "line-color": get("colour") }, busiestOnTop),
    symbol("route-arrows", "routes", {
      ...arrows,
      "symbol-spacing": 120,
      "symbol-sort-key": ["-", get("order")],
      "icon-padding": 3,
      "icon-size": ["+", 0.5, ["*", 0.1, get("weight")]],
      "icon-offset": [0, 2],
    }, { "icon-opacity": get("opacity") }),
    line("trails", "trails", track),
    line("focus-edges", "focus", { "line-color": "#fff", "line-width": 6 }),
    line("focus", "focus", { "line-color": get("colour"), "line-width": 3 }),
    symbol("focus-arrows", "focus", { ...arrows, ...always, "symbol-spacing": 90, "icon-size": 0.85 }),
    { ...symbol("grid-labels", "grid", { "icon-image": picture("text", get("text")), "icon-anchor": "bottom-left" }), filter: ["has", "text"] },
    {
      ...symbol("route-labels", "labels", { "icon-image": picture("badge", get("text")), "symbol-sort-key": get("rank"), "icon-padding": 5 }),
      filter: ["<", get("rank"), ["*", 30, ["^", 3, ["-", ["zoom"], Math.floor(zoom)]]]], // The quiet ones as you zoom in.
    },
    symbol("airports", "airports", { "icon-image": picture("text", get("text")), "icon-anchor": "left", "icon-offset": [-8, 0], ...always }),
    symbol("marks", "marks", { "icon-image": picture("badge", get("text")), "symbol-sort-key": ["-", get("rank")], ...always }),
    symbol("targets", "targets", {
      "icon-image": ["concat", get("shape"), "|", get("colour"), "|"],
      "icon-rotate": get("course"),
      "icon-size": get("size"),
      "symbol-z-order": "source",
      ...always,
    }),
  ];
}

/** Draw the picture named `kind|colour|text`. Text is drawn here too, since offline there is no glyph server. */
function drawPicture(name) {
  const [kind, colour, ...words] = name.split("|");
  const text = words.join("|");
  const font = `${kind === "badge" ? 700 : 400} 11px ${getComputedStyle(document.body).fontFamily}`;
  const pen = el("canvas").getContext("2d", { willReadFrequently: true });
  pen.font = font;
  const [width, height] = [Math.max(20, Math.ceil(pen.measureText(text).width) + 12), 20];
  Object.assign(pen.canvas, { width: 2 * width, height: 2 * height });
  pen.scale(2, 2);
  Object.assign(pen, { font, fillStyle: colour, strokeStyle: "#fff", lineWidth: 2.4, lineJoin: "round" });
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
  const shape = new Path2D({ arrow: "M17 10 4 16 7 10 4 4Z", target: "M10 2 16 18 10 14.5 4 18Z" }[kind]);
  if (kind === "dot") shape.arc(10, 10, 4.5, 0, 2 * Math.PI);
  if (kind === "badge") shape.roundRect(1.5, 1.5, width - 3, height - 3, 9);
  pen.stroke(shape);
  pen.fill(shape);
  if (kind === "badge") pen.fillStyle = "#fff";
  else pen.strokeText(text, width / 2, height / 2 + 0.5);
  pen.fillText(text, width / 2, height / 2 + 0.5);
  return pen.getImageData(0, 0, 2 * width, 2 * height);
}
