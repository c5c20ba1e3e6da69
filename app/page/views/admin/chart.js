// A small line chart of one value for each epoch.
import { h, svg } from "../../lib/dom.js";

const LEFT = 40, RIGHT = 390, TOP = 8, BOTTOM = 118;

export function chart(name, values, epochs, colour) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = Math.max((most - least) * 0.1, 0.005);
  const [low, high] = [Math.max(least - margin, 0), most <= 1 ? Math.min(most + margin, 1) : most + margin];
  const x = (place) => LEFT + ((RIGHT - LEFT) * place) / Math.max(epochs - 1, 1);
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * (value - low)) / (high - low);
  const level = (value) => [
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
    svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, value.toFixed(3)),
  ];
  return h("figure.chart",
    h("figcaption.fine", `${name}: `, h("strong", values.at(-1).toFixed(3))),
    svg("svg", { class: colour, viewBox: "0 0 400 140", role: "img", "aria-label": `${name} by epoch: ${values.map((v) => v.toFixed(3)).join(", ")}` },
      [low, (low + high) / 2, high].map(level),
      svg("text", { x: LEFT, y: 135 }, "epoch 1"),
      epochs > 1 && svg("text", { x: RIGHT, y: 135, "text-anchor": "end" }, String(epochs)),
      svg("polyline", { points: values.map((value, place) => `${x(place)},${y(value)}`).join(" ") }),
      values.map((value, place) => svg("circle", { cx: x(place), cy: y(value), r: values.length > 40 ? 0 : 3 }))));
}
