// One find: hear both sides, correct it, and decide.
import { button, field, fill, h, select } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { across } from "../../listening/passages.js";
import { Player } from "../../listening/player.js";
import { RELATIONS, evidence, trackSide } from "../../parts/candidate.js";
import { choose, findTracks, findWorks } from "../../parts/chooser.js";
import { findBadges, findWork, recordingSide, spanOf } from "../../parts/finds.js";
import { scanLink, trackLink } from "../../parts/links.js";
import { keyed } from "./keys.js";

const MARGIN_SECONDS = 120; // within which an edge that is far off can still be heard
const LEAD_SECONDS = 3;

/** `decide` is given the decision, or null to withdraw the one that the find has. */
export function editor(find, sound, decide) {
  const { track, alignment } = find, corrections = { ...find.decision };
  const player = new Player([alignment], [recordingSide(find, sound, find.scan_seconds, MARGIN_SECONDS), trackSide(track)]);
  const [start, end] = edgeFields(find, player, corrections);
  const counted = h("p.grow", "Counts for ", findWork(find) || "its track, which has no work");
  const relation = select({ ...(!find.relation && { "": "As found" }), ...RELATIONS }, { onchange: () => (corrections.relation = relation.value || null) });
  relation.value = find.relation ?? "";

  const replace = (title, search, correct) => async () => {
    const chosen = await choose(title, null, search, "Choose", (option) => option);
    if (!chosen) return;
    Object.assign(corrections, correct(chosen.value));
    fill(counted, "Once confirmed, counts for ", h("strong", chosen.label));
  };
  const confirm = () => [start, end].every(({ input }) => input.reportValidity()) && decide({ ...corrections, status: "confirmed" });

  const element = h("article.card.stack.review",
    h("div.row",
      h("div.grow", h("h2", trackLink(track)), h("p.fine", format.credits(track)),
        h("p.quiet", "In ", scanLink(find.scan_id, find.scan_name, spanOf(find)[0]), `, ${format.day(find.date)}`)),
      h("div.row", findBadges(find), !find.is_match && find.status === "doubtful" && h("span.badge", "Does not count yet"),
        find.confidence != null && h("strong.number", { title: "Confidence" }, format.percent(find.confidence)))),
    evidence(find, [alignment], "Recording"), player.element,
    h("div.row.end.corrections", start.element, end.element, field("Played as", relation)),
    h("div.row", counted,
      keyed("Other work", "W", replace("Which work is played?", findWorks, (id) => ({ work_id: id })), ".small"),
      keyed("Other track", "T", replace("Which track is played?", findTracks, (id) => ({ track_id: id, work_id: null })), ".small")),
    h("div.row.footer", keyed("Confirm", "C", confirm, ".primary"), keyed("Reject", "R", () => decide({ status: "rejected" }), ".danger"),
      find.decision && button("Withdraw the decision", () => decide(null))));
  return { element, player };
}

/** The start and the end in the recording: typed, or taken from where the player stands. */
function edgeFields(find, player, corrections) {
  const moments = spanOf(find), { alignment } = find;

  function check() {
    const typed = inputs.map((input) => format.secondsOf(input.value));
    inputs.forEach((input, edge) => input.setCustomValidity(Number.isNaN(typed[edge]) ? "Give a time such as 1:23.5."
      : typed[0] >= typed[1] ? "The start must come before the end." : ""));
    if (!(typed[0] < typed[1])) return;
    const [low, high] = typed.map((seconds) => across(alignment, 0, seconds));
    player.picture.mark([{
      ...alignment, query_start_seconds: typed[0], query_end_seconds: typed[1],
      track_start_seconds: Math.max(low, 0), track_end_seconds: Math.min(high, find.track.duration_seconds),
    }]);
  }

  const inputs = ["start_seconds", "end_seconds"].map((name, edge) => h("input", {
    value: format.exactClock(moments[edge]),
    autocomplete: "off",
    oninput({ target }) {
      corrections[name] = format.secondsOf(target.value);
      check();
    },
    // These two keys hand the keyboard back to review.
    onkeydown: ({ key, target }) => ["Enter", "Escape"].includes(key) && target.closest("[tabindex]").focus({ preventScroll: true }),
  }));

  return [["Start", "I", "B"], ["End", "O", "E"]].map(([label, key, hearKey], edge) => {
    const input = inputs[edge];
    const here = keyed(`${label} here`, key, () => {
      input.value = format.exactClock(player.moment(0));
      input.dispatchEvent(new Event("input"));
    });
    const hear = keyed("Hear", hearKey, () => player.play(0, (format.secondsOf(input.value) || moments[edge]) - LEAD_SECONDS));
    hear.ariaLabel = `Hear the ${label.toLowerCase()}`;
    return { input, element: h("div.row.end", field(label, input), hear, here) };
  });
}
