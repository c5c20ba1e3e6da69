// The view that identifies a recording.
import { upload } from "./api.js";
import { ranking, verdict } from "./candidates.js";
import { Status, fill, h } from "./dom.js";
import * as format from "./format.js";
import { picker } from "./picker.js";
import { fileSound } from "./sound.js";

const SHORT_SECONDS = 25;

export function identifyView() {
  const status = new Status(), result = h("div.stack");
  const options = { hint: "Drop an audio or video file here. A whole song works best, and 30 seconds is often enough.", examples: ["cover.wav", "unknown.wav"], microphone: true, status };
  return h("div.stack", h("h1", "Which song is this?"), picker(options, identify), status.element, result);

  async function identify(file) {
    fill(result);
    const answer = await upload("identify?path=true", file, status, "Listening");
    let added;
    const query = {
      name: "Query",
      start: 0,
      end: answer.query.duration_seconds,
      sound: fileSound(file),
      labels: new Map(),
      note: "A label adds your file to the catalogue.",
      trackId: async (shown) => (added ??= await upload("tracks", file, shown, "Adding", { admin: true })).id,
    };
    fill(result, verdict(answer.matched, ...wording(answer, file), answer.query.warnings), ranking(answer, query));
  }
}

function wording({ candidates, query }, file) {
  const [best, ...more] = candidates.filter((found) => found.is_match);
  const asked = `${file.name} (${format.clock(query.duration_seconds)})`;
  if (!candidates.length) return ["No match: the catalogue is empty", "Add music in the Catalogue view, or with “samesong index FOLDER”."];
  if (!best) {
    const advice = query.duration_seconds < SHORT_SECONDS ? " A longer clip has a better chance." : "";
    return ["No match", `Nothing in the catalogue is close enough to ${asked}.${advice}`];
  }
  const name = `“${format.title(best.track)}”${best.track.artist ? ` by ${best.track.artist}` : ""}`;
  return [
    best.relation === "version" ? `A version of ${name}` : `This is ${name}`,
    `${asked} matches ${format.count(1 + more.length, "track")}.`,
  ];
}
