// A scan as a picture: a lane for each of the finds that sound at once, and one for the gaps.
import { button, h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { spanOf } from "../../parts/finds.js";

const GAPS = { music: "Unknown music", speech: "Speech", silence: "Silence" };
const TOUCHING_SECONDS = 1; // finds that overlap by less share a lane
const MOST_SECONDS_IN_VIEW = 7200; // a longer scan scrolls sideways
const TICKS = [10, 30, 60, 120, 300, 600, 1200];

export function timeline({ matches, doubtful, gaps, duration_seconds: length }, audio, playFrom) {
  const share = (seconds) => `${(100 * seconds) / length}%`;
  const placed = (element, style) => { Object.assign(element.style, style); return element; };
  const block = (label, [start, end], kind) => placed(
    button(label, () => playFrom(start), kind, { title: `Play from ${format.clock(start)}: ${label}` }), { left: share(start), width: share(end - start) });
  const findBlock = (find) => block(format.title(find.track), spanOf(find), find.track.deleted ? ".deleted" : find.status === "doubtful" ? ".doubtful" : "");
  const gapBlock = (gap) => block(GAPS[gap.kind], [gap.start_seconds, gap.end_seconds], `.${gap.kind}`);
  const step = TICKS.find((seconds) => Math.min(length, MOST_SECONDS_IN_VIEW) / seconds <= 6);
  const ticks = Array.from({ length: Math.ceil(length / step - 0.5) }, (_, n) => placed(h("span", format.clock(n * step)), { left: share(n * step) }));

  const playhead = h("div.playhead");
  audio.addEventListener("timeupdate", () => (playhead.style.left = share(audio.currentTime)));
  const bar = h("div.timeline", {
    onclick: (event) => event.target.closest("button") || playFrom(((event.clientX - bar.getBoundingClientRect().left) / bar.clientWidth) * length),
  },
  lanes([...matches, ...doubtful]).map((finds) => h("div.lane.finds", finds.map(findBlock))),
  gaps.length > 0 && h("div.lane.gaps", gaps.map(gapBlock)), h("div.ticks", { "aria-hidden": true }, ticks), playhead);
  return h("div.sideways", placed(bar, { width: `${100 * Math.max(length / MOST_SECONDS_IN_VIEW, 1)}%` }));
}

function lanes(finds) {
  const all = [];
  for (const find of finds.toSorted((a, b) => spanOf(a)[0] - spanOf(b)[0])) {
    const free = all.find((lane) => spanOf(lane.at(-1))[1] <= spanOf(find)[0] + TOUCHING_SECONDS);
    if (free) free.push(find);
    else all.push([find]);
  }
  return all;
}
