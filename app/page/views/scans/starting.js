// Start and cancel scans, and remember those that the server does not list.
import { request, upload } from "../../lib/api.js";
import { button, h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { isUnfinished } from "../../lib/jobs.js";

const MOST_REMEMBERED = 20;

/** The files of scans that were not kept, by the scan's id. The server has no sound of those. */
export const filesAtHand = new Map();

export const unkeptScans = () => JSON.parse(localStorage.getItem("unkept scans") ?? "[]");
const remember = (scans) => localStorage.setItem("unkept scans", JSON.stringify(scans.slice(0, MOST_REMEMBERED)));
export const forget = (id) => remember(unkeptScans().filter((scan) => scan.id !== id));

export async function startScan(file, day, status, admin = false) {
  const fields = { date: day || format.isoDay(new Date(file.lastModified)) };
  const scan = await upload("scans", file, status, `Decoding ${file.name}`, { admin, fields });
  if (!scan.kept) {
    filesAtHand.set(scan.id, file);
    remember([{ id: scan.id, name: scan.name }, ...unkeptScans()]);
  }
  return scan;
}

/** By its job, since deleting a scan that has ended meanwhile would remove it. */
export const cancelButton = (scan, act, kind = "") => isUnfinished(scan) && scan.job_id != null &&
  button("Cancel", () => act(() => request("DELETE", `admin/jobs/${scan.job_id}`)), `${kind}.danger`, { id: `cancel-${scan.id}` });

export function standing({ id, status, progress, error, doubtful_count: doubtful }) {
  if (status === "running" && progress?.total) return h("span.badge", `${Math.floor((100 * progress.done) / progress.total)}%`);
  if (status !== "succeeded") return h(error ? "span.badge.bad" : "span.badge", { title: error }, format.sentence(status));
  return doubtful ? h("a.badge.doubt", { href: `#/review/${id}` }, `${doubtful.toLocaleString()} to review`) : h("span.badge.good", "Done");
}
