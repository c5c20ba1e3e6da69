// The picture of an alignment: both recordings as bars, and threads between moments that correspond.
import { h, svg } from "./dom.js";
import { span } from "./format.js";

const WIDTH = 1000, HEIGHT = 100, BAR = 16, THREADS = 48;
const TOPS = [0, HEIGHT - BAR];
const CLASSES = ["side-query", "side-track"];

/** The moment on the other side. Side 0 is the query, and side 1 the track. */
export function across(alignment, side, seconds) {
  const { path, tempo_ratio: ratio } = alignment, other = 1 - side;
  const next = path.findIndex((point) => point[side] > seconds);
  if (next < 1) {
    const end = path.at(next);
    return end[other] + (seconds - end[side]) * (side ? 1 / ratio : ratio);
  }
  const [a, b] = [path[next - 1], path[next]];
  return a[other] + ((seconds - a[side]) / (b[side] - a[side])) * (b[other] - a[other]);
}

/** Each of the two `sides` has a `name`, and the `start` and `end` of what is shown. */
export function picture(alignment, sides, onPick) {
  const [first, last] = [alignment.path[0], alignment.path.at(-1)];
  const scale = WIDTH / Math.max(...sides.map(({ start, end }) => end - start));
  // The shorter recording lies under or over its passage, as far as there is room.
  const middles = sides.map(({ start }, side) => ((first[side] + last[side]) / 2 - start) * scale);
  const lefts = sides.map(({ start, end }, side) =>
    Math.max(Math.min(middles[1 - side] - middles[side], WIDTH - (end - start) * scale), 0));
  const x = (side, seconds) => lefts[side] + (seconds - sides[side].start) * scale;
  const bar = (side, start, end, kind) =>
    svg("rect", { class: `${kind} ${CLASSES[side]}`, x: x(side, start), y: TOPS[side], width: (end - start) * scale, height: BAR });
  const threads = Math.max(Math.round((THREADS * (last[0] - first[0]) * scale) / WIDTH), 2);
  const playhead = svg("polyline", {});

  const drawing = svg("svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `${span(first[0], last[0])} of the query corresponds to ${span(first[1], last[1])} of the track`,
    onclick(event) {
      const box = drawing.getBoundingClientRect();
      const side = event.clientY < box.top + box.height / 2 ? 0 : 1;
      onPick(side, sides[side].start + (((event.clientX - box.left) / box.width) * WIDTH - lefts[side]) / scale);
    },
  },
  Array.from({ length: threads + 1 }, (_, n) => first[0] + ((last[0] - first[0]) * n) / threads).map((seconds) =>
    svg("line", { x1: x(0, seconds), y1: BAR, x2: x(1, across(alignment, 0, seconds)), y2: TOPS[1] })),
  sides.map(({ start, end }, side) => [bar(side, start, end, "whole"), bar(side, first[side], last[side], "shared")]),
  playhead);

  const caption = (side) => h("div.row", h(`strong.${CLASSES[side]}`, sides[side].name), h("span.quiet", span(sides[side].start, sides[side].end)));
  return {
    element: h("figure.picture", caption(0), drawing, caption(1)),
    show(moments) {
      const [top, bottom] = moments.map((seconds, side) => x(side, seconds));
      playhead.setAttribute("points", `${top},0 ${top},${BAR} ${bottom},${TOPS[1]} ${bottom},${HEIGHT}`);
    },
  };
}
