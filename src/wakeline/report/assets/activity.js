// The playback and the timeline of group operations. Both show one scene, at the time `now`.
"use strict";

const ALERT = "#dc2626";
const IDLE = "#8a99a8";
const TRAIL_SECONDS = 8;
const ROW_PIXELS = 18;
const canvas = byId("stage");
let view;
let now;
let playing = false;

const during = (items) => items.filter((item) => item.start <= now && now <= item.end);
const extreme = (pick, values) => values.reduce((a, b) => pick(a, b));
const share = (time) => `${(100 * (time - view.start)) / (view.end - view.start)}%`;
const named = (indices) => indices.map((i) => `${DATA.objects[i].type} ${DATA.objects[i].id}`).join(", ");

function clock(time, digits = 1) {
  if (!DATA.dated) return `${time.toFixed(digits)} s`;
  return new Date(1000 * time).toISOString().slice(digits ? 0 : 11, 19).replace("T", " ");
}

/** The box around most of the action; an aircraft that leaves at speed must not shrink the rest. */
function boundsOf(objects) {
  const points = objects.flatMap((object) => object.path);
  const margin = extreme(Math.max, objects.map(({ path }) => Math.max(path[0][2], path[0][3]))) / 2;
  return [0, 1].map((axis) => {
    const sorted = Float64Array.from(points, (point) => point[axis]).sort();
    const cut = Math.floor(0.003 * sorted.length);
    return [sorted[cut] - margin - 1, sorted[sorted.length - 1 - cut] + margin + 1];
  });
}

function showScene(name) {
  const own = (item) => DATA.objects[item.objects[0]].scene === name;
  const objects = DATA.objects.map((object, index) => ({ ...object, index })).filter((o) => o.scene === name);
  const start = extreme(Math.min, objects.map((object) => object.start));
  const end = Math.max(start + 1, extreme(Math.max, objects.map((object) => object.end)));
  const [operations, breaches] = [DATA.operations.filter(own), DATA.breaches.filter(own)];
  view = { objects, start, end, operations, breaches, bounds: boundsOf(objects) };
  Object.assign(byId("seek"), { min: start, max: end });
  buildTimeline();
  const first = breaches[0] ?? operations[0];
  seek(first ? (first.start + first.end) / 2 : start);
}

/** A lane with a bar for each item; those that overlap go on further rows. */
function lane(items) {
  const ends = [];
  const bars = items.map((item) => {
    const free = ends.findIndex((end) => end < item.start);
    const row = free < 0 ? ends.length : free;
    ends[row] = item.end;
    const bar = el("button", { className: "bar", title: `${item.name}: ${named(item.others ?? item.objects)}` });
    const width = share(view.start + item.end - item.start);
    Object.assign(bar.style, { left: share(item.start), width, top: `${ROW_PIXELS * row + 2}px` });
    bar.style.background = item.colour ?? ALERT;
    bar.addEventListener("click", (event) => {
      event.stopPropagation();
      seek((item.start + item.end) / 2);
    });
    return bar;
  });
  const parts = [el("div", { title: items[0].name }, items[0].name), el("div", { className: "lane" }, bars)];
  for (const part of parts) part.style.height = `${ROW_PIXELS * ends.length}px`;
  return parts;
}

function axis(pixels) {
  const least = (110 * (view.end - view.start)) / pixels;
  const step = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800].find((s) => s >= least) ?? 3600 * Math.ceil(least / 3600);
  const ticks = [];
  for (let time = step * Math.ceil(view.start / step); time < view.end; time += step) {
    ticks.push(el("span", { style: `left:${share(time)}` }, clock(time, 0)));
  }
  return el("div", { className: "axis" }, ticks);
}

function buildTimeline() {
  const byName = (items) => [...Map.groupBy(items, (item) => item.name).values()];
  const rows = [...byName(view.breaches), ...byName(view.operations)].map(lane);
  const least = Math.min(0.8 * (view.end - view.start), 30000);
  view.cursor = el("div", { className: "cursor" });
  const ticks = axis(Math.max(least, 0.8 * byId("timeline").clientWidth));
  const lanes = el("div", { className: "lanes", style: `min-width:${least}px` }, rows.map((row) => row[1]), ticks, view.cursor);
  lanes.addEventListener("click", ({ clientX }) => {
    const { left, width } = lanes.getBoundingClientRect();
    seek(view.start + ((clientX - left) / width) * (view.end - view.start));
  });
  view.window = el("div", { className: "window" }, lanes);
  byId("timeline").replaceChildren(el("div", { className: "names" }, rows.map((row) => row[0])), view.window);
}

/** An object's x, y, width and height at a time. */
function stateOf({ path, start }, time) {
  const place = Math.min(Math.max((time - start) / DATA.step, 0), path.length - 1);
  const [before, after] = [path[Math.floor(place)], path[Math.ceil(place)]];
  return before.map((value, i) => value + (place % 1) * (after[i] - value));
}

function draw(operations, breaches) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [[west, east], [south, north]] = view.bounds;
  const zoom = Math.min(width / (east - west), height / (north - south));
  const down = byId("flip").checked ? 1 : -1;
  const onCanvas = ([x, y]) => [width / 2 + zoom * (x - (west + east) / 2), height / 2 + down * zoom * (y - (south + north) / 2)];
  const line = (states) => {
    pen.beginPath();
    for (const state of states) pen.lineTo(...onCanvas(state));
    pen.stroke();
  };
  const colours = new Map(operations.flatMap((item) => item.objects.map((index) => [index, item.colour])));
  for (const { objects, others } of breaches) {
    for (const index of others.length ? others : objects) colours.set(index, ALERT);
    pen.strokeStyle = ALERT;
    pen.setLineDash([5, 4]);
    for (const other of others) line([objects[0], other].map((index) => stateOf(DATA.objects[index], now)));
    pen.setLineDash([]);
  }
  const labels = [];
  pen.font = "11px system-ui, sans-serif";
  for (const object of during(view.objects).sort((a, b) => colours.has(b.index) - colours.has(a.index))) {
    const state = stateOf(object, now);
    const [x, y] = onCanvas(state);
    const [w, h] = [Math.max(zoom * state[2], 6), Math.max(zoom * state[3], 6)];
    pen.strokeStyle = pen.fillStyle = colours.get(object.index) ?? IDLE;
    pen.globalAlpha = 0.4;
    line(Array.from({ length: 17 }, (_, i) => stateOf(object, now - (TRAIL_SECONDS * i) / 16)));
    pen.globalAlpha = Math.max(w, h) > 24 ? 0.15 : 0.7;
    pen.fillRect(x - w / 2, y - h / 2, w, h);
    pen.globalAlpha = 1;
    pen.strokeRect(x - w / 2, y - h / 2, w, h);
    const [left, top, length] = [x - w / 2, y - h / 2 - 3, pen.measureText(object.type).width];
    if (labels.every(([l, t, n]) => Math.abs(t - top) > 11 || l > left + length || left > l + n)) {
      labels.push([left, top, length]);
      pen.fillText(object.type, left, top);
    }
  }
}

function seek(time) {
  now = Math.min(Math.max(time, view.start), view.end);
  byId("seek").value = now;
  byId("clock").textContent = clock(now);
  view.cursor.style.left = `calc(${share(now)} - 2px)`;
  const offset = view.cursor.offsetLeft - view.window.scrollLeft;
  if (offset < -2 || offset > view.window.clientWidth) view.window.scrollLeft += offset - 40;
  const [operations, breaches] = [during(view.operations), during(view.breaches)];
  const entry = (colour, text, objects) => el("li", { style: `border-color:${colour}` }, text, el("small", {}, named(objects)));
  byId("now").replaceChildren(
    ...breaches.map((item) => entry(ALERT, item.message, item.others.length ? item.others : item.objects)),
    ...operations.map((item) => entry(item.colour, `${item.name} (${item.probability.toFixed(2)})`, item.objects)),
  );
  draw(operations, breaches);
}

function play(wanted) {
  cancelAnimationFrame(playing);
  playing = false;
  byId("play").textContent = wanted ? "Pause" : "Play";
  if (!wanted) return;
  if (now >= view.end) seek(view.start);
  let before;
  const advance = (moment) => {
    seek(now + ((moment - (before ?? moment)) / 1000) * byId("speed").value);
    before = moment;
    if (now < view.end) playing = requestAnimationFrame(advance);
    else play(false);
  };
  playing = requestAnimationFrame(advance);
}

const scenes = [...new Set(DATA.objects.map((object) => object.scene))];
byId("scene").append(...scenes.map((name) => new Option(name, name)));
byId("scene").hidden = scenes.length < 2;
byId("flip").checked = DATA.flipped;
byId("speed").value = "4";
byId("scene").addEventListener("change", ({ target }) => showScene(target.value));
byId("seek").addEventListener("input", ({ target }) => seek(Number(target.value)));
byId("flip").addEventListener("change", () => seek(now));
byId("play").addEventListener("click", () => play(!playing));
addEventListener("resize", () => seek(now));
showScene(scenes[0]);
