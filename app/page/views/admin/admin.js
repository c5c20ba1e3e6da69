// The view for retraining, jobs and models.
import { get, request } from "../../lib/api.js";
import { Status, button, h, redraw, table } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { watcher } from "../../lib/jobs.js";
import { empty } from "../../lib/lists.js";
import { KINDS, comparison, jobCard } from "./job.js";
import { retrainingForm } from "./retraining.js";

const JOBS_SHOWN = 6;

export function adminView() {
  const status = new Status(), acting = new Status(), models = h("div"), jobs = h("div.stack.tight");
  const act = (method, path) => acting.during(async () => { await request(method, path); watch(); });
  const content = h("div.stack", { hidden: true }, retrainingForm(() => watch()), acting.element, h("h2", "Models"), models, h("h2", "Jobs"), jobs);
  const unlock = button("Unlock", () => { watch(); }, ".primary");
  const view = h("div.stack", { onshown: () => watch() }, h("div.row", h("h1.grow", "Admin"), unlock), status.element, content);

  const watch = watcher(view, status, async () => {
    const { items } = await get("admin/jobs", { kind: Object.keys(KINDS) });
    const known = (await get("admin/models")).items;
    const results = items.filter((job) => job.kind === "retrain" && job.result).map((job) => job.result);
    redraw(models, [known, results], () => modelTable(known, results, act));
    redraw(jobs, items, () => (items.length ? items.slice(0, JOBS_SHOWN).map((job) => jobCard(job, act)) : empty("No jobs yet.")));
    [content.hidden, unlock.hidden] = [false, true];
    return true;
  });
  return view;
}

function modelTable(models, results, act) {
  const active = models.findIndex((model) => model.active);

  function about(model) {
    const result = results.find((one) => one.model === model.name);
    return [
      model.name, " ", model.refusal && h("span.badge.bad", "Refused"),
      h("p.fine", result ? comparison(result) : model.architecture === "vinet" ? "Discogs-VINet" : "Segment network"),
      model.refusal && h("p.fine", `${format.sentence(model.refusal)}.`),
    ];
  }

  function state(model) {
    if (model.active) return h("span.badge.good", "Active");
    const label = model.refusal ? "Activate anyway" : models.indexOf(model) < active ? "Roll back" : "Activate";
    return button(label, () => act("POST", `admin/models/${model.name}/activate`), ".small", { id: `model-${model.name}` });
  }

  return table([["Model", "", about], ["Added", ".wide.quiet", (model) => format.date(model.created_at)], ["State", ".number", state]], models);
}
