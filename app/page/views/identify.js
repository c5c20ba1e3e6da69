// The view that identifies a recording.
import { address, request, upload } from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { Status, fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { fileSound } from "../listening/sound.js";
import { picker } from "../parts/picker.js";
import { FIRST_SEARCH, labelsOf, matchCount, ranking, verdict, warnings } from "../parts/ranking.js";

const SHORT_SECONDS = 25;
const SILENT = "the file is silent";

export function identifyView() {
  const status = new Status(), result = h("div.stack");
  const hint = "Drop an audio or video file here. A whole song works best, and 30 seconds is often enough.";
  const options = { hint, examples: ["cover.wav", "unknown.wav"], microphone: true, status };
  return h("div.stack", h("h1", "Which song is this?"), picker(options, identify), status.element, result);

  async function identify(file) {
    fill(result);
    const search = (parameters, shown) => upload(address("identify", parameters), file, shown, "Listening");
    const answer = await search(FIRST_SEARCH, status), { query } = answer;
    if (query.warnings.includes(SILENT)) {
      fill(result, verdict(false, format.sentence(SILENT), `There is nothing to hear in ${file.name}.`));
      return;
    }
    const side = { name: "Query", start: 0, end: query.duration_seconds, sound: fileSound(file), search };
    fill(result, verdict(answer.matched, ...wording(answer, file), warnings(query.warnings)),
      ranking(answer, { ...side, ...(await labelled(file, query.track_id)) }));
  }
}

/** A label is about two tracks, so the file becomes one. `id` is its track, if it has one already. */
async function labelled(file, id) {
  const labels = id == null ? new Map() : (await labelsOf(id)).labels;
  const mark = () => `added for a label: ${id}`;
  const remove = () => request("DELETE", `tracks/${id}`);
  return {
    labels,
    isQuery: (track) => track.id === id,
    note: () => (id == null ? "A label adds your file to the catalogue." : ["Your file is ", h("a", { href: `#/tracks/${id}` }, "in the catalogue"), "."]),
    async trackId(status) {
      if (id == null) {
        ({ id } = await upload("tracks", file, status, "Adding", { admin: true }));
        localStorage.setItem(mark(), file.name);
      }
      return id;
    },
    async afterUndo() {
      if (labels.size || localStorage.getItem(mark()) !== file.name) return;
      const text = h("p.quiet", `${file.name} was added to the catalogue for a label, and now has none.`);
      if (!(await ask("Remove your file too?", text, "Remove", remove))) return;
      localStorage.removeItem(mark());
      id = null;
    },
  };
}

function wording(answer, file) {
  const { candidates, query } = answer, best = candidates.find((found) => found.is_match);
  const asked = `${file.name} (${format.clock(query.duration_seconds)})`;
  if (!candidates.length) return ["No match: the catalogue is empty", "Add music in the Catalogue view, or with “samesong index FOLDER”."];
  if (!best) {
    const advice = query.duration_seconds < SHORT_SECONDS ? " A longer clip has a better chance." : "";
    return ["No match", `Nothing in the catalogue is close enough to ${asked}.${advice}`];
  }
  const name = `“${format.title(best.track)}”${best.track.artist ? ` by ${best.track.artist}` : ""}`;
  return [best.relation === "version" ? `A version of ${name}` : `This is ${name}`, `${asked} matches ${matchCount(answer, "track")}.`];
}
