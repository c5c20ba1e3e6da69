// The view of one work: its fields and its tracks.
import { get, request } from "../../lib/api.js";
import { askToDelete } from "../../lib/dialog.js";
import { Status, button, facts, h, table } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { empty, pagedList } from "../../lib/lists.js";
import { playButton } from "../../listening/bar.js";
import { choose, findTracks, findWorks } from "../../parts/chooser.js";
import { edit } from "../../parts/editing.js";
import { back, trackLink, workPath } from "../../parts/links.js";

const PAGE_SIZE = 50;
export const WORK_FIELDS = { title: "Title", iswc: "ISWC", writers: "Writers" };

export function workView(id) {
  const path = workPath(id), status = new Status();
  const load = async (page) => {
    const work = await get(path, page);
    return { work, items: work.tracks, total: work.track_count };
  };
  const list = pagedList(PAGE_SIZE, load, ({ work }) => [head(work), tracks(work)]);
  const act = (label, action, kind = "") => button(label, async () => (await action()) && list.show(), kind, { id: label.replaceAll(" ", "-") });
  const assign = (trackId, workId) => request("PATCH", `tracks/${trackId}`, { json: { work_id: workId } });

  const head = (work) => [
    h("div.row", h("h1.grow", format.workTitle(work)), h("div.row",
      act("Edit", () => edit("Edit the work", work, WORK_FIELDS, (json) => request("PATCH", path, { json }))),
      act("Merge", merge), button("Delete", () => remove(work), ".danger"))),
    facts([["Id", work.id], ["ISWC", work.iswc], ["Writers", work.writers], ...Object.entries(work.fields)]),
  ];

  const tracks = (work) => [
    h("div.row", h("h2.grow", format.count(work.track_count, "track")),
      act("Add a track", () => choose("Add a track", "It leaves the work that it has now.", findTracks, "Add", ({ value }) => assign(value, id)), ".small")),
    work.track_count ? table([
      ["Track", "", (track) => [trackLink(track), h("p.fine", format.credits(track))]],
      ["ISRC", ".wide.quiet", (track) => track.isrc],
      ["Length", ".wide.number.quiet", (track) => format.clock(track.duration_seconds)],
      ["Actions", ".number", (track) => [playButton(track), " ", button("Remove", () => release(track), ".small")]],
    ], work.tracks) : empty("No track has this work."),
  ];

  const release = (track) => status.during(async () => { await assign(track.id, null); await list.refresh(); });

  const merge = () => choose("Merge another work into this one", "Its tracks come here, and it goes.",
    async (words) => (await findWorks(words)).filter(({ value }) => value !== id),
    "Merge", ({ value }) => request("POST", `${path}/merge`, { json: { work_id: value } }));

  async function remove(work) {
    const text = `“${format.workTitle(work)}” and its fields go. Its tracks stay, with no work.`;
    if (await askToDelete("Delete this work?", text, () => request("DELETE", path))) location.hash = "#/works";
  }

  return h("div.stack", { onshown: () => list.show() }, back("works", "Works"), status.element, list.element);
}
