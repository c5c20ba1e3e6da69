// One job, with its progress or its outcome.
import { Status, button, h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { isUnfinished, showJob } from "../../lib/jobs.js";
import { chart } from "./chart.js";

export const KINDS = { retrain: "Retraining", activate: "Model switch", groups: "Grouping", recheck: "New check of scans" };
const BADGES = { succeeded: ".good", failed: ".bad" };
const OUTCOMES = {
  retrain: (result) => `${result.model} ${result.promoted ? "went live" : "did not go live"}: ${comparison(result)}.${
    result.refusal ? ` ${format.sentence(result.refusal)}.` : ""}`,
  activate: (result) => `Switched to ${result.model}.`,
  groups: (result) => `${format.count(result.groups, "group")} and ${format.count(result.duplicates, "duplicate")} among ${format.count(result.tracks, "track")}.`,
  recheck: (result) => `Checked ${format.count(result.scans, "scan")} again.`,
};

export const comparison = (result) =>
  `MAP ${result.map.toFixed(3)} against ${result.previous_map.toFixed(3)} for ${result.previous_model}, on ${format.count(result.works.test, "test work")}`;

export function jobCard(job, act) {
  const status = new Status(), epochs = job.request.epochs ?? job.epochs.length;
  if (isUnfinished(job)) showJob(job, status);
  else if (job.error) status.fail(new Error(job.error));
  return h("article.card.stack.tight",
    h("div.row", h("h3", KINDS[job.kind]), h(`span.badge${BADGES[job.status] ?? ""}`, job.status), h("span.fine.grow", format.date(job.created_at)),
      isUnfinished(job) && button("Cancel", () => act("DELETE", `admin/jobs/${job.id}`), ".small.danger", { id: `job-${job.id}` })),
    status.element,
    job.result && h("p.quiet", OUTCOMES[job.kind](job.result)),
    job.epochs.length > 0 && h("div.charts",
      chart("Loss", job.epochs.map((epoch) => epoch.loss), epochs, "side-query"),
      chart("Validation MAP", job.epochs.map((epoch) => epoch.map), epochs, "side-track")));
}
