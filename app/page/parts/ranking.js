// The answer to a search: the verdict, and the candidates with their labels.
import { request } from "../lib/api.js";
import { Status, button, fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { candidate } from "./candidate.js";
import { workLink } from "./links.js";

const NEAREST_SHOWN = 5, MOST_CANDIDATES = 1000;
const USUALLY_EXAMINED = 100; // with as many matches, the catalogue may hold more
export const FIRST_SEARCH = { path: true, limit: 10 };

export const matchCount = ({ match_count: count }, noun) => `${count >= USUALLY_EXAMINED ? "at least " : ""}${format.count(count, noun)}`;

/** The matches, and the few nearest tracks that are none. */
export const shownOf = ({ candidates }) => [
  candidates.filter((found) => found.is_match),
  candidates.filter((found) => !found.is_match).slice(0, NEAREST_SHOWN),
];

/**
 * `query` is the player's first side. It also has `search(parameters, status)`, which asks again;
 * `labels`, a Map from a track's id to whether it is the same work; `trackId(status)`; and perhaps
 * `note()`, `isQuery(track)` and `afterUndo()`.
 */
export function ranking(answer, query) {
  const [matches, others] = shownOf(answer), status = new Status();
  const card = (found, open) =>
    candidate(found, query, { open, badges: labelBadge(found.track, query), footer: () => labelling(found.track, query) });
  const showAll = () => status.during(async () => {
    const rerank = answer.match_count >= USUALLY_EXAMINED ? MOST_CANDIDATES : null;
    const all = await query.search({ path: true, matches_only: true, limit: MOST_CANDIDATES, rerank }, status);
    const shown = new Set(matches.map((found) => found.track.id));
    const cards = all.candidates.filter((found) => !shown.has(found.track.id)).map((found) => card(found, false));
    more.replaceWith(...cards);
    cards[0]?.querySelector("summary").focus();
  });
  const more = answer.match_count > matches.length && button(`Show all ${answer.match_count.toLocaleString()} matches`, showAll);
  return [
    h("div.stack.tight", matches.map((found, place) => card(found, place === 0)), more, status.element),
    others.length > 0 && h("div.stack.tight",
      h("h2.fine", matches.length ? "Next nearest" : "Nearest tracks"), others.map((found) => card(found, false))),
  ];
}

export const warnings = (texts = []) => texts.map((text) => h("p.warning", `${format.sentence(text)}.`));

export const verdict = (matched, headline, detail, ...more) =>
  h(matched ? "div.card.verdict.matched" : "div.card.verdict", { role: "status" }, h("h2", headline), h("p.quiet", detail), more);

/** Drawn now, and again whenever a label changes. */
function followingLabels(element, draw) {
  element.classList.add("follows-labels");
  draw();
  return Object.assign(element, { draw });
}

function labelBadge(track, { labels }) {
  const badge = h("span.badge");
  return followingLabels(badge, () => {
    badge.hidden = !labels.has(track.id);
    badge.textContent = labels.get(track.id) ? "Labelled: same work" : "Labelled: not the same";
  });
}

function labelling(track, query) {
  const status = new Status(), note = h("span.grow.fine");
  const say = (value) => status.during(async () => {
    const path = `tracks/${await query.trackId(status)}/labels/${track.id}`;
    if (value === undefined) {
      await request("DELETE", path);
      query.labels.delete(track.id);
      choices[0].focus();
      await query.afterUndo?.();
    } else {
      await request("PUT", path, { json: { same_work: value } });
      query.labels.set(track.id, value);
    }
  }).then(() => document.querySelectorAll(".follows-labels").forEach((element) => element.draw()));
  const choices = [button("Same work", () => say(true), ".small"), button("Not the same", () => say(false), ".small")];
  const undo = button("Undo", () => say(undefined), ".small");

  function draw() {
    const value = query.labels.get(track.id);
    choices.forEach((choice, place) => choice.setAttribute("aria-pressed", value === !place));
    choices.forEach((choice) => (choice.hidden = query.isQuery?.(track) ?? false));
    undo.hidden = value === undefined;
    fill(note, query.note?.());
  }

  const links = [workLink(track.work_id, "Open the work"), h("a", { href: `#/tracks/${track.id}` }, "Open the track")];
  return followingLabels(h("div.stack.tight", h("div.row", choices, undo, note, links), status.element), draw);
}

export async function labelsOf(trackId) {
  const { items } = await request("GET", `tracks/${trackId}/labels`);
  return { items, labels: new Map(items.map((item) => [item.track.id, item.same_work])) };
}
