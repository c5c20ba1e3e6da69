// The view that sorts the catalogue into works and duplicates, for review.
import { finished, get, request } from "./api.js";
import { link } from "./catalogue.js";
import { Status, button, fill, h, pager, save } from "./dom.js";
import * as format from "./format.js";

const PAGE_SIZE = 20;

export function groupsView() {
  let offset = 0, outcome = null;
  const status = new Status(), working = new Status(), total = h("span.quiet.grow"), list = h("div.stack");
  const download = button("Export CSV", () => status.during(async () => save(await request("GET", "groups.csv", { asBlob: true }), "groups.csv")));
  const start = button("Find groups", () => working.during(async () => {
    start.disabled = true;
    try {
      const job = await request("POST", "admin/groups");
      outcome = (await finished(`admin/jobs/${job.id}`, working)).result;
    } finally {
      start.disabled = false;
    }
    await show(0);
  }), ".primary");

  const show = (first = offset) => status.during(async () => {
    const page = await get("groups", { limit: PAGE_SIZE, offset: (offset = first) });
    total.textContent = page.total ? format.count(page.total, "group") : "";
    download.hidden = !page.total;
    const none = outcome ? `No two of the ${format.count(outcome.tracks, "track")} belong together.`
      : "No groups yet. “Find groups” compares the whole catalogue with itself, and changes no track.";
    fill(list, page.total ? page.items.map(group) : h("p.card.empty", none), pager({ offset, size: PAGE_SIZE, total: page.total }, turnPage));
  });

  async function turnPage(first) {
    await show(first);
    list.querySelector("a")?.focus();
  }

  return h("div.stack", { onshown: () => show() },
    h("div.row.head", h("h1", "Groups"), total, h("div.row", download, start)),
    h("p.quiet", "Tracks that sound like one work. Open one to hear it against the others, and to correct the next grouping with a label."),
    working.element, status.element, list);
}

function group({ members }) {
  return h("ul.card.flush.members", members.map(({ track, duplicate_of: original, confidence }) => h("li.row",
    h("div.grow", link(track), h("p.fine", format.credits(track))),
    original != null && h("span.badge", "Duplicate"),
    h("span.number.quiet", { title: "Confidence" }, confidence == null ? "labelled" : format.percent(confidence)))));
}
