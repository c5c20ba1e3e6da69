// Links between views.
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";

export const workPath = (id) => `works/${encodeURIComponent(id)}`;
export const back = (section, label) => h("p", h("a", { href: `#/${section}` }, `← ${label}`));

export const trackLink = (track) =>
  (track.deleted ? h("span", format.title(track)) : h("a", { href: `#/tracks/${track.id}` }, format.title(track)));

export const workLink = (id, title) => id != null && h("a", { href: `#/${workPath(id)}` }, title ?? id);

/** With `seconds`, the scan opens with that moment ready to play. */
export const scanLink = (id, name, seconds) =>
  h("a", { href: `#/scans/${id}${seconds == null ? "" : `?at=${seconds}`}` }, name ?? "Scan");
