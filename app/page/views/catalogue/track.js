// The view of one track: its metadata, its versions and its labels.
import { get, request } from "../../lib/api.js";
import { askToDelete } from "../../lib/dialog.js";
import { Status, button, facts, fill, h, redraw } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { playButton } from "../../listening/bar.js";
import { trackSound } from "../../listening/sound.js";
import { edit } from "../../parts/editing.js";
import { back, trackLink, workLink } from "../../parts/links.js";
import { FIRST_SEARCH, labelsOf, matchCount, ranking, shownOf, verdict } from "../../parts/ranking.js";

const FIELDS = { title: "Title", artist: "Artist", album: "Album", year: "Year", isrc: "ISRC", work_id: "Work id", external_id: "Your id" };

export function trackView(id) {
  const path = `tracks/${Number(id)}`, status = new Status(), head = h("div.stack"), body = h("div.stack");

  const describe = (track) => redraw(head, track, () => [
    h("div.row", h("div.grow", h("h1", format.title(track)), h("p.quiet", format.credits(track))),
      h("div.row", playButton(track, ""), button("Edit", () => change(track), "", { id: "edit" }), button("Delete", () => remove(track), ".danger"))),
    facts([["File", track.filename], ["Sound", format.encoding(track)], ["Work", workLink(track.work_id, track.work_title)],
      ["ISRC", track.isrc], ["Your id", track.external_id], ...Object.entries(track.fields)]),
  ]);

  async function change(track) {
    const changed = await edit("Edit the track", track, FIELDS, (json) => request("PATCH", path, { json }));
    if (changed) describe(changed);
  }

  async function remove(track) {
    const text = `“${format.title(track)}” and its labels leave the catalogue. A file that was indexed stays where it is.`;
    if (await askToDelete("Delete this track?", text, () => request("DELETE", path))) location.hash = "#/catalogue";
  }

  /** Labels on tracks that are not among the candidates can be undone too. */
  function otherLabels(items) {
    const row = ({ track, same_work: same }) => {
      const undo = () => status.during(async () => { await request("DELETE", `${path}/labels/${track.id}`); item.remove(); });
      const item = h("li.row", h("span.grow", trackLink(track)), h("span.badge", same ? "Same work" : "Not the same"), button("Undo", undo, ".small"));
      return item;
    };
    return items.length > 0 && h("div.stack.tight", h("h2.fine", "Other labels"), h("ul.card.flush.members", items.map(row)));
  }

  status.during(async () => {
    const track = await get(path), search = (parameters) => get(`${path}/versions`, parameters);
    describe(track);
    status.busy("Looking for versions");
    const [answer, { items, labels }] = await Promise.all([search(FIRST_SEARCH), labelsOf(track.id)]);
    const query = { name: "Query", start: 0, end: track.duration_seconds, sound: trackSound(track), search, labels, trackId: () => track.id };
    const shown = new Set(shownOf(answer).flat().map((one) => one.track.id));
    const headline = answer.matched ? format.sentence(`${matchCount(answer, "other track")} of this song`) : "No other version";
    fill(body, verdict(answer.matched, headline, "Below, the query is this track."),
      ranking(answer, query), otherLabels(items.filter((item) => !shown.has(item.track.id))));
  });

  return h("div.stack", back("catalogue", "Catalogue"), head, status.element, body);
}
