// A track's p-value over time, on a logarithmic scale, with the risk level below which it alarms.
"use strict";

function pValueChart({ time, p_value }, risk) {
  const [width, height, left, top, bottom] = [286, 104, 36, 18, 88];
  const floor = Math.floor(Math.log10(Math.max(1e-9, Math.min(risk / 2, ...p_value))));
  const x = (t) => left + ((width - left - 4) * (t - time[0])) / (time.at(-1) - time[0] || 1);
  const y = (p) => top + ((bottom - top) * Math.log10(Math.max(p, 10 ** floor))) / floor;
  const rule = (p, style) => svg("line", { x1: left, x2: width, y1: y(p), y2: y(p), ...style });
  const label = (text, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, text);
  const clock = (t) => timeText(t).replace(/^\S+ (?=\d)/, "");
  const decades = Array.from({ length: 1 - floor }, (_, n) => 10 ** -n);
  const path = time.map((t, at) => (at ? `H${x(t)}V${y(p_value[at])}` : `M${x(t)} ${y(p_value[0])}`)).join("");
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "p-value over time" },
    label("p-value over time", 0, 9, "start"),
    label(`alarm level ${shown(risk)}`, width, 9, "end"),
    decades.flatMap((p) => [rule(p, { stroke: "#e0e6ec" }), label(shown(p), left - 4, y(p) + 3, "end")]),
    rule(risk, { stroke: STATE_COLOURS.outlier, "stroke-dasharray": "4 3" }),
    svg("path", { d: path, fill: "none", stroke: "#1769c4", "stroke-width": 2 }),
    svg("circle", { cx: x(time.at(-1)), cy: y(p_value.at(-1)), r: 3, fill: "#1769c4" }),
    label(clock(time[0]), left, height - 2, "start"),
    label(clock(time.at(-1)), width, height - 2, "end"),
  );
}
