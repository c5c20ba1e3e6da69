// The view that searches, pages through and adds to the catalogue.
import { get, upload } from "./api.js";
import { Status, button, fill, h, pager } from "./dom.js";
import * as format from "./format.js";

const PAGE_SIZE = 50, TYPING_MILLISECONDS = 200;

export function catalogueView() {
  let offset = 0, turn = 0, typing;
  const status = new Status(), adding = new Status();
  const total = h("span.quiet.grow"), list = h("div.stack"), notes = h("div.stack.tight", { role: "status" });
  const search = h("input", {
    type: "search",
    maxlength: 500,
    placeholder: "Search titles, artists, albums and ids",
    "aria-label": "Search the catalogue",
    oninput() { clearTimeout(typing); typing = setTimeout(() => show(0), TYPING_MILLISECONDS); },
  });
  const input = h("input", { type: "file", multiple: true, hidden: true, onchange() { add([...input.files]); input.value = ""; } });

  const show = (first = offset) => status.during(async () => {
    const own = (turn += 1), q = search.value.trim();
    const page = await get("tracks", { q, limit: PAGE_SIZE, offset: (offset = first) });
    if (own !== turn) return;
    if (offset && !page.items.length) return show(0);
    total.textContent = `${format.count(page.total, "track")}${q ? " found" : ""}`;
    fill(list, page.total ? table(page.items) : nothing(q), pager({ offset, size: PAGE_SIZE, total: page.total }, turnPage));
  });

  async function turnPage(first) {
    await show(first);
    list.querySelector("a")?.focus();
  }

  const add = (files) => adding.during(async () => {
    await get("admin/models"); // asks for the token once, and not for each file
    fill(notes);
    for (const file of files) {
      await upload("tracks", file, adding, `Indexing ${file.name}`, { admin: true }).then(
        (track) => notes.append(h("p.fine", `${file.name} is in the catalogue as `, link(track), ".")),
        (error) => notes.append(h("p.error", error.message)));
    }
    await show();
  });

  return h("div.stack", { onshown: () => show() },
    h("div.row.head", h("h1", "Catalogue"), total, button("Add tracks", () => input.click(), ".primary"), input),
    adding.element, notes, search, status.element, list);
}

export const link = (track) => h("a", { href: `#/tracks/${track.id}` }, format.title(track));

function table(tracks) {
  return h("div.card.flush", h("table",
    h("thead", h("tr", h("th", "Track"), h("th.wide", "Work"), h("th.number", "Length"))),
    h("tbody", tracks.map((track) => h("tr",
      h("td", link(track), h("p.fine", format.credits(track))),
      h("td.wide.quiet.work", { title: track.work_id }, track.work_id),
      h("td.number.quiet", format.clock(track.duration_seconds)))))));
}

function nothing(q) {
  return h("p.card.empty", q ? `No track has “${q}”.` : ["The catalogue is empty. Add tracks here, or a whole folder with ", h("code", "samesong index FOLDER"), "."]);
}
