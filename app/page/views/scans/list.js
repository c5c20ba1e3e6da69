// The view that starts scans and lists them.
import { get, isAdmin, request, unlock } from "../../lib/api.js";
import { Status, button, field, fill, h, table } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { isUnfinished, showJob, watcher } from "../../lib/jobs.js";
import { empty, pagedList, searchBox, searched } from "../../lib/lists.js";
import { scanLink } from "../../parts/links.js";
import { picker } from "../../parts/picker.js";
import { cancelButton, standing, startScan, unkeptScans } from "./starting.js";

const PAGE_SIZE = 30;

export function scansView() {
  const status = new Status(), acting = new Status(), watching = new Status(), checking = new Status();
  const total = h("span.quiet.grow"), notes = h("div.stack.tight", { role: "status" }), unkept = h("div.stack.tight");
  const act = (action) => acting.during(async () => { await action(); watch(); });
  const day = h("input", { type: "date" });
  const dating = h("label.row.quiet", "Date of the programme, if not the file’s", day);
  const locked = h("div.row.warning", { hidden: true },
    h("span.grow", "A scan is kept for review and reports only with the admin token."), button("Unlock", () => act(unlock), ".small"));
  const checkAll = button("Check all again", () => act(() => request("POST", "scans/recheck")));
  const search = searchBox("Search the scans", "Search the scans by name", () => list.show(0));
  const list = pagedList(PAGE_SIZE, searched("scans", search), (page) => {
    total.textContent = `${format.count(page.total, "scan")}${page.q ? " found" : ""}`;
    search.hidden = checkAll.hidden = !page.total && !page.q;
    return page.total ? table(columns(act), page.items) : empty(page.q ? `No scan has “${page.q}”.` : "No scans are kept yet.");
  });

  async function scan(...files) {
    fill(notes);
    if (files.length === 1) {
      const { id } = await startScan(files[0], day.value, status);
      if (view.isConnected) location.hash = `#/scans/${id}`;
      return;
    }
    for (const file of files) {
      await startScan(file, day.value, status).catch((error) => notes.append(h("p.error", error.message)));
      watch();
    }
  }

  const hint = "Drop concerts, medleys or broadcasts here. They may be hours long.";
  const view = h("div.stack", { onshown: () => watch() },
    h("div.row.head", h("h1", "Scans"), total, checkAll), locked, dating,
    picker({ hint, examples: ["concert.wav"], multiple: true, status }, scan),
    status.element, notes, acting.element, watching.element, checking.element, search, list.element, unkept);

  const watch = watcher(view, watching, async () => {
    const [page, admin] = await Promise.all([list.refresh(), isAdmin()]);
    [locked.hidden, dating.hidden] = [admin, !admin];
    const own = unkeptScans();
    fill(unkept, own.length > 0 && [h("h2.fine", "Not kept; known only to this browser"),
      h("ul.card.flush.members", own.map(({ id, name }) => h("li", scanLink(id, name))))]);
    const [job] = admin ? (await get("admin/jobs", { kind: "recheck", limit: 1 })).items : [];
    fill(checking.element);
    if (job && isUnfinished(job)) showJob(job, checking);
    else if (job?.error) checking.fail(new Error(`The last check failed: ${job.error}`));
    return [...page.items, job].filter(Boolean).some(isUnfinished);
  });
  return view;
}

const columns = (act) => [
  ["Scan", "", (scan) => [scanLink(scan.id, scan.name), h("p.fine", format.joined(format.day(scan.date), `${format.clock(scan.duration_seconds)} long`))]],
  ["Plays", ".number.quiet", (scan) => scan.checked_at && scan.match_count.toLocaleString()],
  ["State", ".number", (scan) => h("div.row.last", standing(scan), cancelButton(scan, act, ".small"))],
];
