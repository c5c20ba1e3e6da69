// The report's three tables.
import { button, h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { RELATIONS } from "../../parts/candidate.js";
import { scanLink, workLink } from "../../parts/links.js";

const use = (plays, seconds) => (plays || seconds ? `${format.count(plays, "play")}, ${format.clock(seconds)}` : "–");
const where = (row) => [
  scanLink(row.scan_id, row.scan_name, row.start_seconds),
  h("p.fine", format.joined(format.day(row.date), format.span(row.start_seconds, row.end_seconds))),
];
const TIME = ["Time", ".number", (row) => format.clock(row.seconds)];

export const TABLES = {
  works: {
    label: "Works",
    path: "report",
    none: "Nothing was found in the kept scans of this period.",
    columns: (isByPeriod, showPlays) => [
      isByPeriod && ["Period", ".quiet.unbroken", (row) => row.period],
      ["Work", "", (row) => [workLink(row.work_id, row.title) || row.title, h("p.fine", format.joined(row.work_id ?? "A track with no work", row.iswc, row.writers))]],
      ["As recording", ".wide.number.quiet", (row) => use(row.recording_plays, row.recording_seconds)],
      ["As version", ".wide.number.quiet", (row) => use(row.version_plays, row.version_seconds)],
      ["Plays", ".number", (row) => button(row.plays.toLocaleString(), () => showPlays(row), ".small",
        { "aria-label": `Show ${format.count(row.plays, "play")} of ${row.title}` })],
      TIME,
    ],
  },
  plays: {
    label: "Plays",
    path: "report/plays",
    none: "No plays in this period.",
    columns: () => [
      ["Scan", "", where],
      ["Track", "", (row) => [row.title ?? `Track ${row.track_id}`, h("p.fine", format.joined(row.artist, row.work_id, RELATIONS[row.relation],
        row.status !== "sure" && row.status, row.deleted && "deleted track", !row.plays && "part of another play"))]],
      TIME,
      ["Find", ".number", (row) => h("a", { href: `#/finds/${row.find_id}` }, "Open")],
    ],
  },
  unknown: { label: "Unknown music", path: "report/unknown", none: "No unknown music in this period.", columns: () => [["Scan", "", where], TIME] },
};
