// The form that starts retraining, after saying what it will take.
import { request } from "../../lib/api.js";
import { ask } from "../../lib/dialog.js";
import { Status, button, facts, field, h, select } from "../../lib/dom.js";
import * as format from "../../lib/format.js";

export function retrainingForm(onStart) {
  const status = new Status();
  const preset = select({ finetune: "The active model", vinet: "A new Discogs-VINet" }, {});
  const epochs = h("input", { type: "number", min: 1, max: 1000, placeholder: "Default" });

  async function begin() {
    if (!form.reportValidity()) return;
    const json = { preset: preset.value, epochs: epochs.value ? Number(epochs.value) : null };
    let estimate;
    await status.during(async () => (estimate = await request("POST", "admin/retrain/estimate", { json })), "Estimating memory and time");
    if (estimate && (await ask("Start retraining?", described(estimate, json.preset), "Start", () => request("POST", "admin/retrain", { json })))) onStart();
  }

  const start = button("Retrain", begin, ".primary");
  const form = h("form.row.end", { onsubmit(event) { event.preventDefault(); start.click(); } }, field("Start from", preset), field("Epochs", epochs), start);
  return h("section.card.stack",
    h("div", h("h2", "Retrain"), h("p.quiet", "Learns from your labels and works. The new model goes live only on a real gain, on works that it has not seen.")),
    form, status.element);
}

function described({ device, memory_bytes: bytes, seconds, works, refusal }, preset) {
  return [
    facts([["Memory", `About ${(bytes / 1e9).toFixed(1)} GB`], ["Time", `About ${format.roughTime(seconds)}`],
      ["Runs on", device === "cpu" ? "The CPU" : "The GPU"], ["Learns from", format.count(works.training, "work")]]),
    device === "cpu" && preset === "vinet" && h("p.warning", "This preset is meant for a GPU. Make sure that the server has this much memory to spare."),
    refusal && h("p.warning", `The new model will not go live by itself: ${refusal}.`),
  ];
}
