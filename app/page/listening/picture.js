// The picture of shared passages: both recordings as bars, and threads between moments that correspond.
import { h, svg } from "../lib/dom.js";
import { span } from "../lib/format.js";
import { across, edges } from "./passages.js";

const WIDTH = 1000, HEIGHT = 100, BAR = 16, THREADS = 48;
const TOPS = [0, HEIGHT - BAR];
const CLASSES = ["side-query", "side-track"];

/** Each of the two `sides` has a `name`, and the `start` and `end` of what is shown. */
export function picture(passages, sides, onPick) {
  const scale = WIDTH / Math.max(...sides.map(({ start, end }) => end - start));
  // The shorter recording lies under or over the first passage, as far as there is room.
  const middles = sides.map(({ start }, side) => ((edges(passages[0], side)[0] + edges(passages[0], side)[1]) / 2 - start) * scale);
  const lefts = sides.map(({ start, end }, side) =>
    Math.max(Math.min(middles[1 - side] - middles[side], WIDTH - (end - start) * scale), 0));
  const x = (side, seconds) => lefts[side] + (seconds - sides[side].start) * scale;
  const bar = (side, [start, end], kind) =>
    svg("rect", { class: `${kind} ${CLASSES[side]}`, x: x(side, start), y: TOPS[side], width: Math.max(end - start, 0) * scale, height: BAR });

  function shared(passage) {
    const [first, last] = edges(passage, 0), [low, high] = edges(passage, 1);
    const threads = Math.max(Math.round((THREADS * (last - first) * scale) / WIDTH), 2);
    const thread = (seconds) => svg("line", {
      x1: x(0, seconds), y1: BAR, x2: x(1, Math.min(Math.max(across(passage, 0, seconds), low), high)), y2: TOPS[1],
    });
    return [Array.from({ length: threads + 1 }, (_, n) => thread(first + ((last - first) * n) / threads)),
      [0, 1].map((side) => bar(side, edges(passage, side), "shared"))];
  }

  const playhead = svg("polyline", {}), marks = svg("g", {});
  const drawing = svg("svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
    onclick(event) {
      const box = drawing.getBoundingClientRect();
      const side = event.clientY < box.top + box.height / 2 ? 0 : 1;
      onPick(side, sides[side].start + (((event.clientX - box.left) / box.width) * WIDTH - lefts[side]) / scale);
    },
  }, sides.map(({ start, end }, side) => bar(side, [start, end], "whole")), marks, playhead);

  function mark(shown) {
    marks.replaceChildren(...shown.map(shared).flat(2));
    drawing.ariaLabel = shown.map((passage) =>
      `${span(...edges(passage, 0))} of the ${sides[0].name.toLowerCase()} corresponds to ${span(...edges(passage, 1))} of the track`).join("; ");
  }

  mark(passages);
  const caption = (side) => h("div.row", h(`strong.${CLASSES[side]}`, sides[side].name), h("span.quiet", span(sides[side].start, sides[side].end)));
  return {
    element: h("figure.picture", caption(0), drawing, caption(1)),
    mark,
    show(moments) {
      const [top, bottom] = moments.map((seconds, side) => x(side, seconds));
      playhead.setAttribute("points", `${top},0 ${top},${BAR} ${bottom},${TOPS[1]} ${bottom},${HEIGHT}`);
    },
  };
}
