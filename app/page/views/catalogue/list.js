// The view that searches, pages through and adds to the catalogue.
import { download, unlock, upload } from "../../lib/api.js";
import { Status, button, fill, h, table } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { empty, pagedList, searchBox, searched } from "../../lib/lists.js";
import { trackLink, workLink } from "../../parts/links.js";
import { warnings } from "../../parts/ranking.js";

const PAGE_SIZE = 50;
const COLUMNS = [
  ["Track", "", (track) => [trackLink(track), h("p.fine", format.credits(track))]],
  ["Work", ".wide.clipped", (track) => workLink(track.work_id, track.work_title)],
  ["Length", ".number.quiet", (track) => format.clock(track.duration_seconds)],
];

export function catalogueView() {
  const status = new Status(), total = h("span.quiet.grow"), notes = h("div.stack.tight", { role: "status" });
  const search = searchBox("Search the catalogue", "Search titles, artists, albums and ids", () => list.show(0));
  const input = h("input", { type: "file", multiple: true, hidden: true, onchange() { add([...input.files]); input.value = ""; } });
  const list = pagedList(PAGE_SIZE, searched("tracks", search), (page) => {
    total.textContent = `${format.count(page.total, "track")}${page.q ? " found" : ""}`;
    return page.total ? table(COLUMNS, page.items) : nothing(page.q);
  });

  const add = (files) => status.during(async () => {
    await unlock(); // once, and not for each file
    fill(notes);
    for (const file of files) {
      await upload("tracks", file, status, `Indexing ${file.name}`, { admin: true }).then(
        (track) => notes.append(h("p.fine", `${file.name} is in the catalogue as `, trackLink(track), "."), ...warnings(track.warnings)),
        (error) => notes.append(h("p.error", error.message)));
    }
    await list.show();
  });
  const exportCsv = () => status.during(() => download("tracks.csv", { q: search.value.trim() }, "tracks.csv"), "Exporting");

  return h("div.stack", { onshown: () => list.show() },
    h("div.row.head", h("h1", "Catalogue"), total, h("div.row", button("Export CSV", exportCsv), button("Add tracks", () => input.click(), ".primary")), input),
    status.element, notes, search, list.element);
}

const nothing = (q) =>
  empty(q ? `No track has “${q}”.` : ["The catalogue is empty. Add tracks here, or a whole folder with ", h("code", "samesong index FOLDER"), "."]);
