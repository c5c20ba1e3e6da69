// The views that review the queue of doubtful finds, and that correct any one find.
import { get, request } from "../../lib/api.js";
import { Status, fill, h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { empty } from "../../lib/lists.js";
import { scanSound, silence } from "../../listening/sound.js";
import { back } from "../../parts/links.js";
import { editor } from "./editor.js";
import { keyHelp, keyed, onKeys } from "./keys.js";

/** With `scanId`, only that scan's. */
export function reviewView(scanId) {
  let place = 0, total = 0;
  const count = h("span.quiet.grow");
  const page = (offset) => get("finds", { scan_id: scanId, path: true, limit: 1, offset });
  const desk = reviewDesk(async (wanted = place) => {
    let found = await page(wanted);
    if (found.total && !found.items.length) found = await page((wanted = found.total - 1));
    [place, total] = [found.total ? wanted : 0, found.total];
    count.textContent = total ? `${(place + 1).toLocaleString()} of ${format.count(total, "doubtful find")}` : "";
    [previous.disabled, next.disabled] = [place === 0, place >= total - 1];
    return [found.items[0], place];
  });
  const previous = keyed("Previous", "K", () => desk.show(place - 1), ".small"), next = keyed("Next", "J", () => desk.show(place + 1), ".small");
  return desk.within(scanId && back(`scans/${scanId}`, "The scan"), h("div.row.head", h("h1", "Review"), count, h("div.row", previous, next, desk.undo)));
}

export function findView(id) {
  const desk = reviewDesk(async () => [await get(`finds/${Number(id)}`, { path: true })]);
  return desk.within(h("div.row", h("h1.grow", "Correct a find"), desk.undo));
}

/** `load(place)` resolves to the find to show, if any, and to its place. A decision is undone at that place. */
function reviewDesk(load) {
  let shown = null, heard = null, busy = false;
  const done = [], status = new Status(), said = h("p.fine", { role: "status" }), body = h("div.stack", { tabindex: -1 });

  /** One at a time, so that a key never acts on a find that is no longer the one in view. */
  const step = async (action) => {
    if (busy) return;
    busy = true;
    await status.during(action);
    [busy, undo.disabled] = [false, !done.length];
  };

  async function draw(wanted) {
    const [find, place] = await load(wanted), hadFocus = body.contains(document.activeElement);
    if (find && heard?.id !== find.scan_id) heard = { id: find.scan_id, sound: scanSound(find.scan_id) };
    silence();
    shown = find && editor(find, heard.sound, (decision) => step(() => decide(find, place, decision)));
    fill(body, shown?.element ?? empty("Nothing waits for review. ", h("a", { href: "#/report" }, "See the report"), "."), shown && keyHelp());
    if (hadFocus) body.focus({ preventScroll: true });
  }

  const store = (find, json) => request(json ? "PUT" : "DELETE", `finds/${find.id}/decision`, { json });

  async function decide(find, place, decision) {
    await store(find, decision);
    done.push({ find, place });
    said.textContent = `${decision ? format.sentence(decision.status) : "As it was found"}: “${format.title(find.track)}” in ${find.scan_name}.`;
    await draw();
  }

  const undo = keyed("Undo", "U", () => step(async () => {
    const { find, place } = done.at(-1);
    await store(find, find.decision);
    done.pop();
    said.textContent = `Undone: “${format.title(find.track)}” in ${find.scan_name}.`;
    await draw(place);
  }), ".small");
  undo.disabled = true;

  const show = (place) => step(() => draw(place));
  function within(...head) {
    const view = h("div.stack", { onshown: () => show() }, head, said, status.element, body);
    return Object.assign(view, { onkey: onKeys(view, () => shown?.player) });
  }

  return { show, undo, within };
}
