// What the views of scans and of review both show of a find.
import { h } from "../lib/dom.js";
import { edges } from "../listening/passages.js";
import { workLink } from "./links.js";

const STATUSES = { doubtful: ["Doubtful", ".doubt"], confirmed: ["Confirmed", ".good"], rejected: ["Rejected", ".bad"] };

export const spanOf = (find) => edges(find.alignment, 0);
export const findWork = (find) => workLink(find.work_id, find.work_title);

export function findBadges({ status, doubt, track }) {
  const [text, kind] = doubt === "edges" ? ["Check the edges", ".doubt"] : STATUSES[status] ?? [];
  return [track.deleted && h("span.badge", "Deleted track"), text && h(`span.badge${kind}`, text)];
}

/** The player's first side: the find, and `margin` seconds before and after it. */
export function recordingSide(find, sound, length, margin = 30) {
  const [start, end] = spanOf(find);
  return { name: "Recording", start: Math.max(start - margin, 0), end: Math.min(end + margin, length), sound };
}
