// Forms in dialogs.
import { Status, button, h } from "./dom.js";

/**
 * Resolves to what `submit` makes of the form's values, or to null if the dialog is dismissed.
 * While `submit` fails, the dialog stays open with the error and with all that was typed.
 */
export function ask(title, content, action, submit = (values) => values, kind = ".primary") {
  let result = null, busy = false;
  const status = new Status();
  const form = h("form.stack", {
    async onsubmit(event) {
      event.preventDefault();
      if (busy) return;
      busy = true;
      await status.during(async () => {
        result = (await submit(Object.fromEntries(new FormData(form)))) ?? true;
        dialog.close();
      });
      busy = false;
    },
  }, h("h2", title), content, status.element, h("div.row", h(`button${kind}`, action), button("Cancel", () => dialog.close())));
  const dialog = h("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(result);
  }));
}

export const askToDelete = (title, text, remove) => ask(title, h("p.quiet", text), "Delete", remove, ".danger");

/** Radio buttons for the form's `choice`. Each option has a `value`, a `label` and perhaps a `detail`. */
export const options = (items) => h("div.options", { role: "radiogroup" }, items.map(({ value, label, detail }, place) =>
  h("label", h("input", { type: "radio", name: "choice", value, checked: place === 0 }), h("span", label, h("span.fine", detail)))));
