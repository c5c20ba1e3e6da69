// The view that turns a long recording into a timeline.
import { finished, request, upload } from "./api.js";
import { candidate, verdict } from "./candidates.js";
import { Status, button, fill, h, save } from "./dom.js";
import * as format from "./format.js";
import { picker } from "./picker.js";
import { fileSound } from "./sound.js";

const MARGIN_SECONDS = 10;

export function scanView() {
  const status = new Status(), result = h("div.stack");
  const options = { hint: "Drop a concert, a medley or a broadcast here. It may be hours long.", examples: ["concert.wav"], status };
  return h("div.stack", h("h1", "What was played?"), picker(options, scan), status.element, result);

  async function scan(file) {
    fill(result);
    const { id } = await upload("scans", file, status, "Decoding");
    const { matches, query } = await finished(`scans/${id}?path=true`, status);
    const sound = fileSound(file), length = query.duration_seconds;
    const headline = matches.length ? `${format.count(matches.length, "song")} found` : "No match";
    const rows = matches.map((found) => {
      const start = Math.max(found.alignment.query_start_seconds - MARGIN_SECONDS, 0);
      const end = Math.min(found.alignment.query_end_seconds + MARGIN_SECONDS, length);
      return candidate(found, { name: "Recording", start, end, sound, timed: true }, false);
    });
    fill(result,
      verdict(matches.length > 0, headline, `${file.name} (${format.clock(length)})`, query.warnings),
      matches.length > 0 && timeline(id, file, matches, length, sound),
      h("div.stack.tight", rows));
  }
}

function timeline(id, file, matches, length, sound) {
  const status = new Status(), playhead = h("div.playhead"), { audio } = sound;
  const share = (seconds) => `${(100 * seconds) / length}%`;
  const playFrom = (seconds) => status.during(() => sound.playFrom(seconds));
  const blocks = matches.map(({ track, alignment: { query_start_seconds: start, query_end_seconds: end } }) => {
    const block = button(format.title(track), () => playFrom(start), "", { title: `Play from ${format.clock(start)}: ${format.title(track)}` });
    Object.assign(block.style, { left: share(start), width: share(end - start) });
    return block;
  });
  const bar = h("div.timeline", { onclick: (event) => event.target === bar && playFrom((event.offsetX / bar.clientWidth) * length) }, blocks, playhead);
  const play = button("Play", () => (audio.paused ? playFrom(audio.ended ? 0 : audio.currentTime) : audio.pause()), ".primary");
  const time = h("span.fine.grow");
  const draw = () => {
    playhead.style.left = share(audio.currentTime);
    play.textContent = audio.paused ? "Play" : "Pause";
    time.textContent = `${format.clock(audio.currentTime)} of ${format.clock(length)}`;
  };
  for (const name of ["timeupdate", "play", "pause"]) audio.addEventListener(name, draw);
  draw();
  const download = (kind) => status.during(async () => {
    const path = `scans/${id}/${kind}?${new URLSearchParams({ filename: file.name })}`;
    save(await request("GET", path, { asBlob: true }), `${file.name.replace(/\.\w+$/, "")}.${kind}`);
  });
  return h("div.card.stack", bar,
    h("div.row.player", play, time, button("Export CSV", () => download("csv")), button("Export cue sheet", () => download("cue"))),
    status.element);
}
