// The view that searches and pages through the works.
import { download, request } from "../../lib/api.js";
import { Status, button, h, table } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { empty, pagedList, searchBox, searched } from "../../lib/lists.js";
import { edit } from "../../parts/editing.js";
import { workLink, workPath } from "../../parts/links.js";
import { WORK_FIELDS } from "./work.js";

const PAGE_SIZE = 50;
const COLUMNS = [
  ["Work", "", (work) => [workLink(work.id, format.workTitle(work)), h("p.fine", work.title == null ? format.joined(work.id, work.writers) : work.writers)]],
  ["Id", ".wide.quiet.clipped", (work) => work.id],
  ["ISWC", ".wide.quiet", (work) => work.iswc],
  ["Tracks", ".number.quiet", (work) => work.track_count.toLocaleString()],
];

export function worksView() {
  const status = new Status(), total = h("span.quiet.grow");
  const search = searchBox("Search the works", "Search titles, writers, ISWCs, ids and tracks", () => list.show(0));
  const list = pagedList(PAGE_SIZE, searched("works", search), (page) => {
    total.textContent = `${format.count(page.total, "work")}${page.q ? " found" : ""}`;
    return page.total ? table(COLUMNS, page.items) : nothing(page.q);
  });
  const exportCsv = () => status.during(() => download("works.csv", { q: search.value.trim() }, "works.csv"), "Exporting");

  return h("div.stack", { onshown: () => list.show() },
    h("div.row.head", h("h1", "Works"), total, h("div.row", button("Export CSV", exportCsv), button("Add a work", add, ".primary"))),
    status.element, search, list.element);
}

async function add() {
  const labels = { ...WORK_FIELDS, id: "Id (made up if you give none)" };
  const work = await edit("Add a work", { fields: {} }, labels, (json) => request("POST", "works", { json }));
  if (work) location.hash = `#/${workPath(work.id)}`;
}

const nothing = (q) => empty(q ? `No work has “${q}”.`
  : ["No works yet. They come from a manifest, from a track’s work id, or from accepting ", h("a", { href: "#/groups" }, "groups"), "."]);
