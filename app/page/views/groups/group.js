// One group: hear its tracks, and accept, split or merge it.
import { get, request } from "../../lib/api.js";
import { ask, options } from "../../lib/dialog.js";
import { Status, button, h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { playButton } from "../../listening/bar.js";
import { choose, findTracks, trackOption } from "../../parts/chooser.js";
import { trackLink, workLink } from "../../parts/links.js";

const FIRST_SHOWN = 30;

/** `neighbours` are the groups of its page, which are offered first for a merge. */
export function groupCard(group, neighbours, refresh) {
  const { members } = group, first = members[0].track, status = new Status(), ticked = new Set();
  const post = (action, json) => request("POST", `groups/${first.id}/${action}`, { json });
  const act = (label, action, kind = "") => button(label, () => status.during(async () => {
    await action();
    await refresh();
    document.getElementById(`group-${first.id}`)?.focus({ preventScroll: true }); // the button itself may be gone
  }), `.small${kind}`, { id: `${label}-${first.id}`.replace(" ", "-") });

  const split = act("Split off", () => post("split", { track_ids: [...ticked] }));
  const tick = (track, isOn) => {
    ticked[isOn ? "add" : "delete"](track.id);
    split.disabled = !ticked.size || ticked.size === members.length;
  };
  split.disabled = true;

  async function merge() {
    const isOther = ({ value }) => !members.some(({ track }) => track.id === value);
    const find = async (words) => (words ? await findTracks(words) : neighbours.map((one) => trackOption(one.members[0].track))).filter(isOther);
    const other = await choose("Merge with another group", "Choose any of its tracks, or a track that is in no group.", find, "Merge", ({ value }) => get(`groups/${value}`));
    if (!other) return;
    const submit = (id) => post("merge", { group: other.members[0].track.id, work_id: id });
    await withWork([...members, ...other.members], submit, "A work that is left without tracks is merged into it.");
  }

  const rows = (part) => part.map((one) => member(one, members, tick));
  const more = members.length > FIRST_SHOWN && h("li", button(`Show all ${members.length.toLocaleString()}`, () => more.replaceWith(...rows(members.slice(FIRST_SHOWN))), ".small"));
  const isAccepted = group.work_id != null;
  return h("article.card.flush.group", { id: `group-${first.id}`, tabindex: -1 },
    h("div.row",
      h("h2.grow", isAccepted ? workLink(group.work_id, first.work_title ?? format.title(first)) : format.title(first), " ",
        h(isAccepted ? "span.badge.good" : "span.badge", isAccepted ? "Accepted" : "Suggested")),
      h("div.row", !isAccepted && act("Accept", () => withWork(members, (id) => post("accept", { work_id: id })), ".primary"), split, act("Merge", merge))),
    status.element, h("ul.members", rows(members.slice(0, FIRST_SHOWN)), more));
}

/** Where the tracks have several works, the user says which one they all get. */
function withWork(members, submit, warning) {
  const tracks = members.map(({ track }) => track).filter((track) => track.work_id != null);
  const works = new Map(tracks.map((track) => [track.work_id, { value: track.work_id, label: track.work_title ?? format.title(track), detail: track.work_id }]));
  if (works.size < 2) return submit(undefined);
  return ask("Which work is it?", [h("p.quiet", "These tracks have different works. All will get this one:"), options([...works.values()]), warning && h("p.fine", warning)],
    "Assign", ({ choice }) => submit(choice));
}

function member({ track, duplicate_of: original, confidence, paths }, members, tick) {
  const copied = members.find((one) => one.track.id === original)?.track;
  const box = h("input", { type: "checkbox", "aria-label": `Select ${format.title(track)}`, onchange: () => tick(track, box.checked) });
  return h("li.row", box, playButton(track),
    h("div.grow", trackLink(track), h("p.fine", format.joined(format.credits(track), format.encoding(track))), paths?.map((path) => h("p.fine.path", path))),
    original != null && h("span.badge", { title: copied && `The same recording as ${format.title(copied)}` }, "Duplicate"),
    h("span.number.quiet", { title: "Confidence" }, confidence == null ? "" : format.percent(confidence)));
}
