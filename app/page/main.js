// Show the view that the address names.
import { keepToken } from "./lib/api.js";
import { fill } from "./lib/dom.js";
import { closeBar } from "./listening/bar.js";
import { silence } from "./listening/sound.js";
import { adminView } from "./views/admin/admin.js";
import { catalogueView } from "./views/catalogue/list.js";
import { trackView } from "./views/catalogue/track.js";
import { groupsView } from "./views/groups/list.js";
import { identifyView } from "./views/identify.js";
import { reportView } from "./views/report/report.js";
import { findView, reviewView } from "./views/review/review.js";
import { scansView } from "./views/scans/list.js";
import { scanView } from "./views/scans/scan.js";
import { worksView } from "./views/works/list.js";
import { workView } from "./views/works/work.js";

// `#/NAME`. These are kept, so that a result or a search is still there on return.
const SECTIONS = new Map(Object.entries({
  identify: identifyView, scans: scansView, review: reviewView, report: reportView,
  catalogue: catalogueView, works: worksView, groups: groupsView, admin: adminView,
}));
// `#/NAME/ID?PARAMETERS`: the section that each belongs to, and its view.
const ITEMS = new Map(Object.entries({
  tracks: ["catalogue", trackView], works: ["works", workView], scans: ["scans", scanView],
  review: ["review", reviewView], finds: ["review", findView],
}));
const main = document.querySelector("main"), kept = new Map();

function viewAt(hash) {
  const [, name, id, query] = hash.match(/^#\/(\w+)(?:\/([^?]+))?(?:\?(.*))?$/) ?? [];
  if (id && ITEMS.has(name)) {
    const [section, view] = ITEMS.get(name);
    return [section, view(new URLSearchParams(`id=${id}`).get("id"), new URLSearchParams(query))];
  }
  const section = SECTIONS.has(name) ? name : "identify";
  if (!kept.has(section)) kept.set(section, SECTIONS.get(section)());
  return [section, kept.get(section)];
}

function route() {
  // The demo's link carries its token. What follows # never reaches a server or its log.
  const given = location.hash.match(/^#token=([\w-]+)$/);
  if (given) {
    keepToken(given[1]);
    history.replaceState(null, "", "#/identify");
  }
  const [section, view] = viewAt(location.hash);
  document.querySelector("dialog")?.close();
  silence();
  closeBar();
  fill(main, view);
  view.dispatchEvent(new Event("shown"));
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · samesong`;
  }
}

addEventListener("hashchange", () => { route(); main.focus({ preventScroll: true }); scrollTo(0, 0); });
// A view's keys work wherever the focus is, unless it is in a dialog.
addEventListener("keydown", (event) => document.querySelector("dialog") || main.firstChild.onkey?.(event));
// A file that is dropped beside its place would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
route();
