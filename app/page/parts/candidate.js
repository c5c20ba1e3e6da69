// One candidate, which opens to why it matched, its passages and its player.
import { button, facts, h, table } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { edges } from "../listening/passages.js";
import { Player } from "../listening/player.js";
import { trackSound } from "../listening/sound.js";

export const RELATIONS = { same_recording: "Same recording", version: "Version" };
const SIGNALS = { recording: "the recording itself", music: "the harmony and melody", words: "the words" };

export const trackSide = (track) => ({ name: "Track", start: 0, end: track.duration_seconds, sound: trackSound(track) });

export const reason = ({ matched_by: signals }) =>
  signals?.length > 0 && `Matched by ${signals.map((name) => SIGNALS[name] ?? name).join(", and by ")}`;

/** `query` is the player's first side. `footer` gives what stands last, and is called when it first opens. */
export function candidate(found, query, { open, lead, badges, footer }) {
  const { track, alignment } = found;
  let player, isDrawn = false;

  function draw() {
    const others = found.passages.filter((one) => String(edges(one, 0)) !== String(edges(alignment, 0)));
    const passages = found.passages.length > 1 && others.length < found.passages.length ? [alignment, ...others] : [alignment];
    player = alignment && new Player(passages, [query, trackSide(track)]);
    element.append(h("div.stack", alignment && [evidence(found, passages, query.name), player.element],
      passages.length > 1 && passageTable(passages, query.name, player), h("div.footer", footer())));
    isDrawn = true;
  }

  const element = h("details.card.flush.candidate", { open, ontoggle: () => (element.open ? isDrawn || draw() : player?.stop()) },
    h("summary",
      h("div.grow", h("h3", lead && h("span.quiet", `${lead} · `), format.title(track)), h("p.fine", format.credits(track))),
      h("div.row", badges,
        h(found.is_match ? "span.badge.good" : "span.badge", RELATIONS[found.relation] ?? "No match"),
        found.confidence != null && h("span.number", { title: "Confidence" }, format.percent(found.confidence)))));
  if (open) draw();
  return element;
}

export function evidence(found, passages, name) {
  const [only] = passages.length === 1 ? passages : [], share = (part) => `${Math.round(100 * part)}%`;
  const shares = found.query_share != null && name === "Query" && `${share(found.query_share)} of the query`;
  const covered = [shares, found.track_share != null && `${share(found.track_share)} of the track`].filter(Boolean).join(" and ");
  const text = [reason(found), covered && `What they share is ${covered}`].filter(Boolean).map((part) => `${part}. `);
  return [
    text.length > 0 && h("p.quiet", text),
    only && facts(describers(name).map(([term, describe]) => [term, describe(only)])),
  ];
}

const describers = (name) => [
  [`In the ${name.toLowerCase()}`, (passage) => format.span(...edges(passage, 0))],
  ["In the track", (passage) => format.span(...edges(passage, 1))],
  [`${name}’s key`, (passage) => format.keyShift(passage.key_shift_semitones)],
  [`${name}’s tempo`, (passage) => format.tempo(passage.tempo_ratio)],
];

function passageTable(passages, name, player) {
  const hear = (passage) => button("Play", () => player.play(0, edges(passage, 0)[0], passage), ".small",
    { "aria-label": `Play from ${format.clock(edges(passage, 0)[0])}` });
  const columns = describers(name).map(([heading, describe], place) => [heading, place > 1 ? ".wide" : "", describe]);
  return table([...columns, ["Hear", ".number", hear]], passages.toSorted((a, b) => a.query_start_seconds - b.query_start_seconds));
}
