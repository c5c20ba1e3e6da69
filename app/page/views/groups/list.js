// The view that sorts the catalogue into works and duplicates, for review.
import { download, get, isAdmin, request, unlock } from "../../lib/api.js";
import { Status, button, fill, h, select } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { isUnfinished, showJob, watcher } from "../../lib/jobs.js";
import { empty, pagedList } from "../../lib/lists.js";
import { groupCard } from "./group.js";

const PAGE_SIZE = 20;
const SHOWN = { all: "All groups", open: "Not yet accepted", duplicates: "With duplicates" };

export function groupsView() {
  let job = null;
  const status = new Status(), watching = new Status(), progress = new Status(), total = h("span.quiet.grow");
  const shown = select(SHOWN, { "aria-label": "Show", onchange: () => list.show(0) });
  const list = pagedList(PAGE_SIZE, async (page) => ({ show: shown.value, ...(await get("groups", { show: shown.value, ...page })) }), (page) => {
    total.textContent = page.made_at ? format.count(page.total, "group") : "";
    tools.hidden = !page.made_at && !page.total;
    return [age(page), page.total ? page.items.map((group) => groupCard(group, page.items, list.refresh)) : nothing(page)];
  });
  const acting = (action) => () => status.during(async () => { await action(); watch(); });
  const start = button("Find groups", acting(() => request("POST", "admin/groups")), ".primary");
  const cancel = button("Cancel", acting(() => request("DELETE", `admin/jobs/${job.id}`)), ".danger", { hidden: true });
  const paths = button("Show paths", acting(unlock), "", { hidden: true });
  const exportCsv = button("Export CSV", () => status.during(() => download("groups.csv", {}, "groups.csv"), "Exporting"));
  const tools = h("div.row", { hidden: true }, shown, h("span.grow"), paths, exportCsv);

  const view = h("div.stack", { onshown: () => watch() },
    h("div.row.head", h("h1", "Groups"), total, h("div.row", cancel, start)),
    h("p.quiet", "Tracks that sound like one work. A group is only a suggestion: accepting, splitting or merging it gives its tracks their work."),
    status.element, watching.element, progress.element, tools, list.element);

  const watch = watcher(view, watching, async () => {
    paths.hidden = await isAdmin();
    [job] = paths.hidden ? (await get("admin/jobs", { kind: "groups", limit: 1 })).items : [];
    const isRunning = Boolean(job) && isUnfinished(job);
    cancel.hidden = !isRunning;
    fill(progress.element);
    if (isRunning) showJob(job, progress);
    else if (job?.error) progress.fail(new Error(`The last grouping failed: ${job.error}`));
    if (!isRunning || tools.hidden) await list.show();
    return isRunning;
  });
  return view;
}

function age({ made_at: made, is_stale: isStale }) {
  const changed = " The catalogue has changed since: “Find groups” brings them up to date.";
  return made && h(isStale ? "p.warning" : "p.fine", `Found on ${format.date(made)}.${isStale ? changed : ""}`);
}

function nothing({ made_at: made, show }) {
  if (!made) return empty("No groups yet. “Find groups” compares the whole catalogue with itself, and changes no track.");
  return empty({ all: "No two tracks belong together.", open: "Every group has been accepted.", duplicates: "There are no duplicates." }[show]);
}
