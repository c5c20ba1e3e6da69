// Ranked candidates, each of which opens to its alignment, its player and its label.
import { request } from "./api.js";
import { Status, button, h } from "./dom.js";
import * as format from "./format.js";
import { player } from "./player.js";
import { trackSound } from "./sound.js";

const RELATIONS = { same_recording: "Same recording", version: "Version" };
const NEAREST_SHOWN = 5;

/**
 * `query` is the player's first side. If it can be labelled, it has `labels` (a Map from track id
 * to whether it is the same work), `trackId(status)`, and perhaps a `note`.
 */
export function candidate(found, query, open) {
  const { track, alignment } = found;
  const hearing = alignment && player(alignment, [query, { name: "Track", start: 0, end: track.duration_seconds, sound: trackSound(track) }]);
  const element = h("details.card.flush.candidate", { open, ontoggle: () => element.open || hearing?.stop() },
    h("summary",
      h("div.grow",
        h("h3", query.timed && h("span.quiet", `${format.clock(alignment.query_start_seconds)} · `), format.title(track)),
        h("p.fine", format.credits(track))),
      h("div.row",
        h(found.is_match ? "span.badge.good" : "span.badge", RELATIONS[found.relation] ?? "No match"),
        alignment && h("span.number", { title: "Confidence" }, format.percent(found.confidence)))),
    h("div.stack", alignment && facts(alignment, query.name), hearing?.element, labelling(track, query)));
  return element;
}

/** The matches, and the few nearest tracks that are none. */
export const shownOf = ({ candidates }) => [
  candidates.filter((found) => found.is_match),
  candidates.filter((found) => !found.is_match).slice(0, NEAREST_SHOWN),
];

export function ranking(answer, query) {
  const [matches, others] = shownOf(answer);
  return [
    h("div.stack.tight", matches.map((found, place) => candidate(found, query, place === 0))),
    others.length > 0 && h("div.stack.tight",
      h("h2.fine", matches.length ? "Next nearest" : "Nearest tracks"),
      others.map((found) => candidate(found, query, false))),
  ];
}

export function verdict(matched, headline, detail, warnings = []) {
  return h(matched ? "div.card.verdict.matched" : "div.card.verdict", { role: "status" },
    h("h2", headline), h("p.quiet", detail), warnings.map((warning) => h("p.fine", `The file is damaged: ${warning}.`)));
}

function facts(alignment, name) {
  const rows = [
    [`${name}’s key`, format.keyShift(alignment.key_shift_semitones)],
    [`${name}’s tempo`, format.tempo(alignment.tempo_ratio)],
    [`In the ${name.toLowerCase()}`, format.span(alignment.query_start_seconds, alignment.query_end_seconds)],
    ["In the track", format.span(alignment.track_start_seconds, alignment.track_end_seconds)],
  ];
  return h("dl.facts", rows.map(([term, value]) => h("div", h("dt", term), h("dd", value))));
}

function labelling(track, query) {
  const link = h("a", { href: `#/tracks/${track.id}` }, "Open the track");
  if (!query.labels) return h("div.labelling", link);
  const status = new Status();
  const say = (value) => status.during(async () => {
    const path = `tracks/${await query.trackId(status)}/labels/${track.id}`;
    await (value === undefined ? request("DELETE", path) : request("PUT", path, { json: { same_work: value } }));
    query.labels.set(track.id, value);
    if (value === undefined) choices[0].focus();
    draw();
  });
  const choices = [button("Same work", () => say(true), ".small"), button("Not the same", () => say(false), ".small")];
  const undo = button("Undo", () => say(undefined), ".small");

  function draw() {
    const value = query.labels.get(track.id);
    choices.forEach((choice, place) => choice.setAttribute("aria-pressed", value === !place));
    undo.hidden = value === undefined;
  }

  draw();
  return h("div.stack.tight.labelling", h("div.row", choices, undo, h("span.grow.fine", query.note), link), status.element);
}
