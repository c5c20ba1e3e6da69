// The dialog that searches for one track or work.
import { get } from "../lib/api.js";
import { ask, options } from "../lib/dialog.js";
import { Status, fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { searchBox } from "../lib/lists.js";

const SHOWN = 8;

export const trackOption = (track) => ({ value: track.id, label: format.title(track), detail: format.credits(track) });
const workOption = (work) => ({ value: work.id, label: format.workTitle(work), detail: format.joined(work.id, work.iswc, work.writers) });

export const findTracks = async (q) => (await get("tracks", { q, limit: SHOWN })).items.map(trackOption);
export const findWorks = async (q) => (await get("works", { q, limit: SHOWN })).items.map(workOption);

/** `find(words)` resolves to options. `submit` is given the chosen one. */
export function choose(title, text, find, action, submit) {
  let shown = null, items = [];
  const status = new Status(), list = h("div");
  const search = searchBox("Search", "Search", () => status.during(look));

  async function look() {
    const words = search.value.trim();
    if (words === shown) return;
    const found = await find(words);
    if (words !== search.value.trim() || words === shown) return;
    [shown, items] = [words, found];
    fill(list, items.length ? options(items) : h("p.quiet", words ? "Nothing was found." : "Type to search."));
  }

  status.during(look);
  return ask(title, [text && h("p.quiet", text), search, list, status.element], action, async () => {
    await look(); // Enter may come before the search for what was typed
    const chosen = items[[...list.querySelectorAll("input")].findIndex((input) => input.checked)];
    if (!chosen) throw new Error("Choose one first.");
    return submit(chosen);
  });
}
