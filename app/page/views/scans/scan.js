// The view of one scan: its progress, and then its timeline and its finds.
import { download, get, request } from "../../lib/api.js";
import { ask, askToDelete } from "../../lib/dialog.js";
import { Status, button, field, fill, h, redraw, table } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { isUnfinished, showJob, watcher } from "../../lib/jobs.js";
import { listen } from "../../listening/bar.js";
import { fileSound, scanSound } from "../../listening/sound.js";
import { candidate } from "../../parts/candidate.js";
import { choose, findTracks } from "../../parts/chooser.js";
import { findBadges, findWork, recordingSide, spanOf } from "../../parts/finds.js";
import { back, trackLink } from "../../parts/links.js";
import { verdict, warnings } from "../../parts/ranking.js";
import { cancelButton, filesAtHand, forget, startScan } from "./starting.js";
import { timeline } from "./timeline.js";

export function scanView(id, parameters) {
  const path = `scans/${encodeURIComponent(id)}`, file = filesAtHand.get(id), sound = file ? fileSound(file) : scanSound(id);
  const watching = new Status(), acting = new Status(), progress = new Status(), head = h("div.stack.tight"), body = h("div.stack");
  const act = (action) => acting.during(async () => { await action(); watch(); });
  const view = h("div.stack", { onshown: () => watch() }, back("scans", "Scans"), head, acting.element, watching.element, progress.element, body);

  const watch = watcher(view, watching, async () => {
    const scan = await get(path, { path: true }).catch((error) => {
      if (error.status === 404) forget(id);
      throw error;
    });
    redraw(head, [scan.name, scan.date, scan.status, scan.checked_at], () => heading(scan));
    redraw(body, [scan.name, scan.checked_at], () => scan.matches && result(scan, path, sound, Number(parameters.get("at"))));
    fill(progress.element);
    if (isUnfinished(scan)) showJob(scan, progress);
    else if (scan.status !== "succeeded") progress.fail(new Error(scan.error ?? "The scan was cancelled."));
    return isUnfinished(scan);
  });

  const heading = (scan) => [
    h("div.row",
      h("div.grow", h("h1", scan.name), h("p.quiet", format.joined(format.day(scan.date), `${format.clock(scan.duration_seconds)} long`,
        scan.checked_at && `checked ${format.date(scan.checked_at)}`))),
      h("div.row", cancelButton(scan, act),
        scan.kept && button("Edit", () => act(() => rename(scan)), "", { id: "edit" }),
        scan.kept && !isUnfinished(scan) && button("Check again", () => act(() => request("POST", `${path}/recheck`))),
        !isUnfinished(scan) && button("Delete", () => remove(scan), ".danger"))),
    !scan.kept && h("div.row.warning", h("span.grow", "This scan is in no list, review or report, since it was made without the admin token."),
      file && button("Keep it", () => keep(scan), ".small")),
  ];

  const rename = (scan) => ask("Edit the scan", [
    field("Name", h("input", { name: "name", value: scan.name, required: true, maxlength: 500 })),
    field("Date of the programme", h("input", { name: "date", type: "date", value: scan.date, required: true })),
  ], "Save", (json) => request("PATCH", path, { json }));

  const keep = (scan) => acting.during(async () => {
    const kept = await startScan(file, scan.date, acting, true);
    forget(id);
    location.replace(`#/scans/${kept.id}`);
  });

  async function remove(scan) {
    const text = `“${scan.name}” goes, with its finds and the decisions on them. Reports will no longer count it.`;
    if (!(await askToDelete("Delete this scan?", text, () => request("DELETE", path)))) return;
    forget(id);
    location.hash = "#/scans";
  }

  return view;
}

function result(scan, path, sound, moment) {
  const { matches, doubtful, rejected, duration_seconds: length } = scan, status = new Status();
  const stretches = scan.gaps.filter((gap) => gap.kind === "music");
  const unknown = stretches.reduce((sum, gap) => sum + gap.end_seconds - gap.start_seconds, 0);
  const playFrom = (seconds) => listen(scan.name, sound, length, seconds);
  const save = (kind, options) => () => status.during(() => download(`${path}/${kind}`, options, `${scan.name.replace(/\.\w{2,4}$/, "")}.${kind}`));
  const card = (find) => candidate(find, recordingSide(find, sound, length), {
    lead: format.clock(spanOf(find)[0]),
    badges: findBadges(find),
    footer: () => h("div.row", h("span.grow", trackLink(find.track), find.work_id != null && [" · Work: ", findWork(find)]),
      scan.kept && h("a", { href: `#/finds/${find.id}` }, "Correct this find")),
  });
  const section = (title, finds) => finds.length > 0 && h("div.stack.tight", title && h("h2.fine", title), finds.map(card));
  return [
    verdict(matches.length > 0, matches.length ? `${format.count(matches.length, "play")} found` : "No match",
      [unknown ? `${format.clock(unknown)} of music is unknown. ` : "No music is unknown. ",
        scan.doubtful_count > 0 && h("a", { href: `#/review/${scan.id}` }, `Review ${format.count(scan.doubtful_count, "doubtful find")}`)],
      warnings(scan.query.warnings)),
    h("div.card.stack", timeline(scan, sound.audio, playFrom),
      h("div.row", button(moment ? `Play from ${format.clock(moment)}` : "Play", () => playFrom(moment || 0), ".primary"), h("span.grow"),
        h("div.row", button("Export CSV", save("csv")), button("Export cue sheet", save("cue", { filename: scan.name })))), status.element),
    section(null, matches), section("Just below the threshold; these count once confirmed", doubtful), section("Rejected", rejected),
    scan.kept && stretches.length > 0 && unknownMusic(stretches, path, playFrom),
  ];
}

/** Naming a stretch adds a confirmed find, whose edges and work can then be corrected. */
function unknownMusic(stretches, path, playFrom) {
  const name = async ({ start_seconds, end_seconds }) => {
    const find = await choose("Which track is played?", null, findTracks, "Add the play",
      ({ value }) => request("POST", `${path}/finds`, { json: { track_id: value, start_seconds, end_seconds } }));
    if (find) location.hash = `#/finds/${find.id}`;
  };
  const when = (gap) => format.span(gap.start_seconds, gap.end_seconds);
  return table([
    ["Unknown music", "", when],
    ["Hear", ".number", (gap) => button("Play", () => playFrom(gap.start_seconds), ".small", { "aria-label": `Play ${when(gap)}` })],
    ["Name", ".number", (gap) => button("Name it", () => name(gap), ".small", { "aria-label": `Name ${when(gap)}` })],
  ], stretches);
}
