// The view of one track: its metadata, its versions and its labels.
import { get, request } from "./api.js";
import { ranking, shownOf, verdict } from "./candidates.js";
import { link } from "./catalogue.js";
import { Status, ask, button, field, fill, h } from "./dom.js";
import * as format from "./format.js";
import { trackSound } from "./sound.js";

const FIELDS = { title: "Title", artist: "Artist", album: "Album", year: "Year", isrc: "ISRC", work_id: "Work", external_id: "Your id" };

export function trackView(id) {
  const path = `tracks/${id}`, status = new Status(), head = h("div.stack"), body = h("div.stack");

  function describe(track, sound) {
    const shown = [["File", track.filename], ["Length", format.clock(track.duration_seconds)],
      ...["isrc", "work_id", "external_id"].map((name) => [FIELDS[name], track[name]])].filter(([, value]) => value);
    const { audio } = sound;
    const play = button("Play", () => (audio.paused ? status.during(() => sound.playFrom(audio.ended ? 0 : audio.currentTime)) : audio.pause()));
    audio.onplay = audio.onpause = () => (play.textContent = audio.paused ? "Play" : "Pause");
    fill(head,
      h("div.row", h("div.grow", h("h1", format.title(track)), h("p.quiet", format.credits(track))),
        h("div.row", play, button("Edit", () => edit(track, sound)), button("Delete", () => remove(track), ".danger"))),
      h("dl.facts", shown.map(([term, value]) => h("div", h("dt", term), h("dd", value)))));
  }

  const edit = (track, sound) => status.during(async () => {
    const inputs = Object.entries(FIELDS).map(([name, label]) => field(label,
      h("input", { name, value: track[name], ...(name === "year" ? { type: "number", min: 1000, max: 2999 } : { maxlength: 500 }) })));
    const values = await ask("Edit the track", h("div.stack.tight", inputs), "Save");
    if (!values) return;
    const changes = Object.entries(values).filter(([name, value]) => value !== String(track[name] ?? ""));
    const json = Object.fromEntries(changes.map(([name, value]) => [name, value || null]));
    describe(await request("PATCH", path, { json }), sound);
  });

  const remove = (track) => status.during(async () => {
    const text = `“${format.title(track)}” and its labels leave the catalogue. A file that was indexed stays where it is.`;
    if (!(await ask("Delete this track?", h("p.quiet", text), "Delete", ".danger"))) return;
    await request("DELETE", path);
    location.hash = "#/catalogue";
  });

  /** Labels on tracks that are not among the candidates can be undone too. */
  function otherLabels(items) {
    const row = ({ track, same_work: same }) => {
      const undo = () => status.during(async () => { await request("DELETE", `${path}/labels/${track.id}`); item.remove(); });
      const item = h("li.row", h("span.grow", link(track)), h("span.badge", same ? "Same work" : "Not the same"), button("Undo", undo, ".small"));
      return item;
    };
    return items.length > 0 && h("div.stack.tight", h("h2.fine", "Other labels"), h("ul.card.flush.members", items.map(row)));
  }

  status.during(async () => {
    const track = await get(path), sound = trackSound(track);
    describe(track, sound);
    status.busy("Looking for versions");
    const [answer, { items }] = await Promise.all([get(`${path}/versions`, { path: true, limit: 50 }), get(`${path}/labels`)]);
    const labels = new Map(items.map((item) => [item.track.id, item.same_work]));
    const query = { name: "Query", start: 0, end: track.duration_seconds, sound, labels, trackId: () => id };
    const found = answer.candidates.filter((one) => one.is_match).length;
    const shown = new Set(shownOf(answer).flat().map((one) => one.track.id));
    fill(body,
      verdict(found > 0, found ? `${format.count(found, "other track")} of this song` : "No other version", "Below, the query is this track."),
      ranking(answer, query), otherLabels(items.filter((item) => !shown.has(item.track.id))));
  });

  return h("div.stack", h("p", h("a", { href: "#/catalogue" }, "← Catalogue")), head, status.element, body);
}
