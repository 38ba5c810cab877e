// The map of the reports and the live page. It takes lon, lat or x, y as the tracks have them.
"use strict";

const EQUATOR = 40030229;
/** Unless a route is chosen, only so many of the busiest show their corridors: more would hide the map. */
const MOST_CORRIDORS = 20;
const feature = (type, coordinates, properties = {}) => ({ type: "Feature", geometry: { type, coordinates }, properties });

class TrafficMap {
  /** `data` is what `map_data` gives. `onPick` gets the `pick` property of what was clicked, or undefined. */
  constructor(data, onPick) {
    const [west, south, east, north] = data.bounds;
    this.data = data;
    this.middle = [(west + east) / 2, (south + north) / 2];
    // A plane is laid on one degree at the equator, where the projection distorts nothing.
    this.unitsPerDegree = Math.max(east - west, north - south);
    this.routes = data.routes.map((route, index) => ({ ...route, index, points: this.unpack(route.line) }));
    this.routeByLabel = new Map(this.routes.map((route) => [route.label, route]));
    this.home = [this.place(west, south, west), this.place(east, north, east)];
    this.features = {};
    this.showBackground();
    try {
      this.open(onPick);
    } catch (error) {
      byId("map").replaceChildren(el("p", { className: "note" }, "The map needs WebGL, which this browser has not started."));
      console.warn(error);
    }
  }

  /** Where a position goes on the map. A longitude is taken on the side of 180° where `near` is. */
  place(x, y, near = this.middle[0]) {
    if (this.data.geographic) return [x + 360 * Math.round((near - x) / 360), Math.max(-85, Math.min(85, y))];
    return [(x - this.middle[0]) / this.unitsPerDegree, Math.max(-85, Math.min(85, (y - this.middle[1]) / this.unitsPerDegree))];
  }

  /** The places of a line's positions, each the short way from the one before. */
  line(positions) {
    let last = [];
    return positions.map(([x, y]) => (last = this.place(x, y, last[0])));
  }

  /** The positions of a line that `packed` wrote. */
  positions(steps) {
    const positions = [];
    for (let at = 0, x = 0, y = 0; at < steps.length; at += 2) {
      positions.push([(x += steps[at]) * this.data.step, (y += steps[at + 1]) * this.data.step]);
    }
    return positions;
  }

  unpack(steps) {
    return this.line(this.positions(steps));
  }

  /** Replace all that one of the `SOURCES` holds. */
  show(source, features) {
    this.features[source] = features;
    if (this.ready) this.gl.getSource(source).setData({ type: "FeatureCollection", features });
  }

  /** Draw the routes; below a `strength` of 1, as a background in one colour. A `chosen` one stands out, with its corridor. */
  showRoutes({ chosen, strength = 1, corridors = 0, text = (route) => route.label } = {}) {
    const busiest = Math.max(1, ...this.routes.map((route) => route.count));
    const uncrowded = Math.min(1.2, 5 / Math.sqrt(this.routes.length));
    const lines = this.routes.map((route) => {
      const share = (route.count / busiest) ** 0.75;
      const perTurn = this.data.geographic ? EQUATOR * Math.cos((route.points[0][1] * Math.PI) / 180) : 360 * this.unitsPerDegree;
      return feature("LineString", route.points, {
        colour: route === chosen || strength === 1 ? route.colour : QUIET_ROUTE,
        weight: route === chosen ? 4 : 0.7 + 3.5 * share * strength,
        order: route === chosen ? 2 : share,
        opacity: route === chosen ? 1 : chosen ? 0.14 : strength * Math.min(1, 0.4 + uncrowded / 2 + share),
        corridor: (512 * route.width) / perTurn,
        corridorOpacity: route === chosen ? 0.18 : chosen || route.index >= MOST_CORRIDORS ? 0 : corridors,
        pick: `route:${route.index}`,
        tip: `${routeName(route)}: ${counted(route.count, "track")}`,
      });
    });
    const labels = (chosen ? [chosen] : strength === 1 ? this.routes : []).map((route) =>
      feature("Point", route.points[Math.floor(route.points.length * (0.25 + ((route.index * 0.382) % 0.5)))], {
        ...lines[route.index].properties,
        text: text(route).slice(0, 40),
        rank: chosen ? -1 : route.index,
      }),
    );
    this.show("routes", lines);
    this.show("labels", labels);
  }

  /** Move to these places, clear of the detail card; with none, back to the opening view. */
  fit(places = this.home, animate = true) {
    if (!this.gl) return;
    const bounds = places.reduce((box, place) => box.extend(place), new maplibregl.LngLatBounds());
    const [card, frame] = [byId("detail").getBoundingClientRect(), byId("map").getBoundingClientRect()];
    const covered = card.width && card.top < frame.bottom && frame.width > 2 * card.width ? card.width : 0;
    const margin = Math.min(frame.width, frame.height) * (places === this.home ? 0.03 : 0.1);
    const padding = { top: margin, right: margin, bottom: margin, left: margin + covered };
    this.gl.fitBounds(bounds, { padding, animate, duration: 500, maxZoom: (this.homeZoom ?? 17) + 5 });
  }

  /** The edges of what is in view, in the tracks' own coordinates. */
  view() {
    if (!this.gl) return {};
    const corners = this.gl.getBounds().toArray().flat();
    const [west, south, east, north] = corners.map((value, at) => (this.data.geographic ? value : value * this.unitsPerDegree + this.middle[at % 2]));
    return { west, south, east, north };
  }

  /** Resolves once all that was shown has been drawn, or after a few seconds. */
  drawn() {
    return new Promise((resolve) => {
      if (!this.gl || this.gl.loaded()) return resolve();
      this.gl.once("idle", resolve);
      setTimeout(resolve, 4000);
    });
  }

  showBackground() {
    const rings = (packed = []) => packed.map((steps) => this.positions(steps)).map((ring) => feature("Polygon", [[...ring, ring[0]]]));
    this.show("land", rings(this.data.land));
    this.show("seas", rings(this.data.seas));
    const airport = ([code, lon, lat]) => feature("Point", this.place(lon, lat), { text: `● ${code}`, colour: "#3d4c5b" });
    this.show("airports", (this.data.airports ?? []).map(airport));
  }

  /** Lines of latitude and longitude, or of x and y, at round values. */
  showGrid() {
    const [[west, south], [east, north]] = this.gl.getBounds().toArray();
    const scale = this.data.geographic ? 1 : this.unitsPerDegree;
    const rough = (Math.max(east - west, north - south) * scale) / 5;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power * 1.4 >= rough);
    const features = [[west, east], [south, north]].flatMap(([from, to], axis) => {
      const origin = this.data.geographic ? 0 : this.middle[axis];
      const lines = [];
      for (let n = Math.ceil((from * scale + origin) / step); n * step <= to * scale + origin; n++) {
        const at = (n * step - origin) / scale;
        const ends = axis ? [[west, at], [east, at]] : [[at, south], [at, north]];
        lines.push(feature("LineString", ends), feature("Point", ends[0], { text: this.gridText(n * step, axis), colour: "#7d8c9a" }));
      }
      return lines;
    });
    this.show("grid", features);
  }

  gridText(value, axis) {
    if (!this.data.geographic) return String(+value.toPrecision(10));
    const degrees = +(value - 360 * Math.round(value / 360)).toFixed(6);
    return `${Math.abs(degrees)}°${degrees % 180 ? ["EW", "NS"][axis][+(degrees < 0)] : ""}`;
  }

  open(onPick) {
    const gl = (this.gl = new maplibregl.Map({
      container: "map",
      style: { version: 8, sources: {}, layers: [] },
      attributionControl: false,
      renderWorldCopies: this.data.geographic,
      dragRotate: false,
      maxPitch: 0,
      fadeDuration: 0,
    }));
    gl.touchZoomRotate.disableRotation();
    gl.keyboard.disableRotation();
    this.fit(this.home, false);
    this.homeZoom = gl.getZoom();
    gl.addControl(new maplibregl.NavigationControl({ showCompass: false }));
    if (this.data.geographic) gl.addControl(new maplibregl.ScaleControl(), "top-right");
    if (this.data.credit) byId("map").append(el("div", { className: "credit" }, this.data.credit));
    gl.on("styleimagemissing", ({ id }) => gl.addImage(id, drawPicture(id), { pixelRatio: 2 }));
    gl.on("moveend", () => this.showGrid());
    gl.on("idle", () => (document.body.dataset.map = "drawn"));
    gl.on("dataloading", () => delete document.body.dataset.map);
    gl.on("load", () => this.addLayers(onPick));
  }

  addLayers(onPick) {
    const gl = this.gl;
    this.showGrid();
    for (const source of SOURCES) {
      gl.addSource(source, { type: "geojson", data: { type: "FeatureCollection", features: this.features[source] ?? [] } });
    }
    if (this.data.tiles) gl.addSource("tiles", { type: "raster", tiles: [this.data.tiles], tileSize: 256 });
    for (const layer of mapLayers(this.data, this.homeZoom)) gl.addLayer(layer);
    this.ready = true;
    const tip = byId("map").appendChild(el("div", { className: "tip", hidden: true }));
    gl.on("click", ({ point }) => onPick(this.under(point)?.pick));
    gl.on("mouseout", () => (tip.hidden = true));
    gl.on("mousemove", ({ point }) => {
      const found = gl.isMoving() ? undefined : this.under(point);
      gl.getCanvas().style.cursor = found ? "pointer" : "";
      Object.assign(tip, { hidden: !found, textContent: found?.tip ?? "" });
      tip.style.transform = `translate(${point.x + 12}px, ${point.y + 12}px)`;
    });
  }

  /** The properties of the topmost thing that can be picked near a pixel. */
  under({ x, y }) {
    const layers = ["targets", "marks", "route-labels", "trails", "routes", "tracks"];
    const found = this.gl.queryRenderedFeatures([[x - 4, y - 4], [x + 4, y + 4]], { layers });
    return found.map((hit) => hit.properties).find((properties) => properties.pick);
  }

  /** A legend of `[colour, text]` pairs. */
  legend(entries) {
    const keys = entries.map(([colour, text]) => el("span", {}, swatch(colour), text));
    byId("map").append(el("div", { className: "legend" }, keys));
  }
}
