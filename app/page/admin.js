// The view for retraining, jobs and models.
import { get, isUnfinished, pause, request, showJob } from "./api.js";
import { chart } from "./chart.js";
import { Status, button, field, fill, h } from "./dom.js";
import * as format from "./format.js";

const KINDS = { retrain: "Retraining", activate: "Model switch", groups: "Grouping" };
const BADGES = { succeeded: ".good", failed: ".bad" };
const JOBS_SHOWN = 6;

export function adminView() {
  let watching = false;
  const status = new Status(), acting = new Status(), models = h("div.card.flush"), jobs = h("div.stack.tight");
  const act = (method, path, json) => acting.during(async () => { await request(method, path, { json }); watch(); });
  const form = h("form.row.end", {
    onsubmit(event) {
      event.preventDefault();
      const { preset, epochs } = Object.fromEntries(new FormData(form));
      act("POST", "admin/retrain", { preset, epochs: epochs ? Number(epochs) : null });
    },
  },
  field("Start from", h("select", { name: "preset" }, h("option", { value: "finetune" }, "The active model"), h("option", { value: "vinet" }, "A new Discogs-VINet"))),
  field("Epochs", h("input", { name: "epochs", type: "number", min: 1, max: 1000, placeholder: "Default" })),
  h("button.primary", "Start retraining"));
  const content = h("div.stack", { hidden: true },
    h("section.card.stack", h("div", h("h2", "Retrain"),
      h("p.quiet", "Learns from your labels and work ids. The new model goes live only if it is no worse on works that it has not seen.")), form),
    acting.element, h("h2", "Models"), models, h("h2", "Jobs"), jobs);
  const unlock = button("Unlock", () => watch(), ".primary", { hidden: true });
  const view = h("div.stack", { onshown: () => watch() }, h("div.row", h("h1.grow", "Admin"), unlock), status.element, content);

  async function watch() {
    if (watching) return;
    watching = true;
    await status.during(async () => {
      while (view.isConnected) {
        const { items } = await get("admin/jobs", Object.keys(KINDS).map((kind) => ["kind", kind]));
        const known = (await get("admin/models")).items;
        const results = items.filter((job) => job.kind === "retrain" && job.result).map((job) => job.result);
        redraw(models, [known, results], () => modelTable(known, results, act));
        redraw(jobs, items, () => (items.length ? items.slice(0, JOBS_SHOWN).map((job) => jobCard(job, act)) : h("p.card.empty", "No jobs yet.")));
        [content.hidden, unlock.hidden] = [false, true];
        fill(status.element);
        await pause();
      }
    });
    [watching, unlock.hidden] = [false, !content.hidden];
  }

  return view;
}

/** Only when the data has changed, and with the keyboard's focus kept on the same control. */
function redraw(element, data, children) {
  if (element.drawn === JSON.stringify(data)) return;
  element.drawn = JSON.stringify(data);
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  fill(element, children());
  if (focused) document.getElementById(focused)?.focus();
}

function modelTable(models, results, act) {
  const active = models.findIndex((model) => model.active);
  const row = (model, place) => {
    const result = results.find((one) => one.model === model.name);
    const activate = () => act("POST", `admin/models/${model.name}/activate`);
    return h("tr",
      h("td", model.name, h("p.fine", result ? comparison(result) : model.architecture === "vinet" ? "Discogs-VINet" : "Segment network")),
      h("td.wide.quiet", format.date(model.created_at)),
      h("td.number", model.active ? h("span.badge.good", "Active")
        : button(place < active ? "Roll back" : "Activate", activate, ".small", { id: `model-${model.name}` })));
  };
  return h("table", h("thead", h("tr", h("th", "Model"), h("th.wide", "Added"), h("th.number", "State"))), h("tbody", models.map(row)));
}

function comparison(result) {
  return `MAP ${result.map.toFixed(3)} against ${result.previous_map.toFixed(3)} for ${result.previous_model}, on ${format.count(result.works.test, "test work")}`;
}

function outcome({ kind, result }) {
  if (kind === "retrain") return `${result.model} ${result.promoted ? "went live" : "was worse, and did not go live"}: ${comparison(result)}.`;
  if (kind === "groups") return `${format.count(result.groups, "group")} and ${format.count(result.duplicates, "duplicate")} among ${format.count(result.tracks, "track")}.`;
  return `Switched to ${result.model}.`;
}

function jobCard(job, act) {
  const status = new Status(), epochs = job.request.epochs ?? job.epochs.length;
  if (isUnfinished(job)) showJob(job, status);
  else if (job.error) status.fail(new Error(job.error));
  return h("article.card.stack.tight",
    h("div.row", h("h3", KINDS[job.kind]), h(`span.badge${BADGES[job.status] ?? ""}`, job.status), h("span.fine.grow", format.date(job.created_at)),
      isUnfinished(job) && button("Cancel", () => act("DELETE", `admin/jobs/${job.id}`), ".small.danger", { id: `job-${job.id}` })),
    status.element,
    job.result && h("p.quiet", outcome(job)),
    job.epochs.length > 0 && h("div.charts",
      chart("Loss", job.epochs.map((epoch) => epoch.loss), epochs, "side-query"),
      chart("Validation MAP", job.epochs.map((epoch) => epoch.map), epochs, "side-track")));
}
