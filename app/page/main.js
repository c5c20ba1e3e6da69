// Show the view that the address names. Views are kept, so a result is still there on return.
import { adminView } from "./admin.js";
import { keepToken } from "./api.js";
import { catalogueView } from "./catalogue.js";
import { fill } from "./dom.js";
import { groupsView } from "./groups.js";
import { identifyView } from "./identify.js";
import { scanView } from "./scan.js";
import { silence } from "./sound.js";
import { trackView } from "./track.js";

const VIEWS = new Map(Object.entries({ identify: identifyView, scan: scanView, catalogue: catalogueView, groups: groupsView, admin: adminView }));
const main = document.querySelector("main"), kept = new Map();

function route() {
  // The demo's link carries its token. What follows # never reaches a server or its log.
  const given = location.hash.match(/^#token=([\w-]+)$/);
  if (given) {
    keepToken(given[1]);
    history.replaceState(null, "", "#/identify");
  }
  const trackId = location.hash.match(/^#\/tracks\/(\d+)$/)?.[1];
  const asked = trackId ? "catalogue" : location.hash.slice(2);
  const name = VIEWS.has(asked) ? asked : "identify";
  if (!trackId && !kept.has(name)) kept.set(name, VIEWS.get(name)());
  const view = trackId ? trackView(trackId) : kept.get(name);
  silence();
  fill(main, view);
  view.dispatchEvent(new Event("shown"));
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · samesong`;
  }
}

addEventListener("hashchange", () => { route(); main.focus({ preventScroll: true }); scrollTo(0, 0); });
// A file that is dropped beside its place would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
route();
