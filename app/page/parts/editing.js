// The dialog that edits a track or a work.
import { ask } from "../lib/dialog.js";
import { button, field, h } from "../lib/dom.js";

const MOST_CHARACTERS = 500;
const INPUTS = { year: { type: "number", min: 1000, max: 2999 } };

/** `labels` names the item's own fields. `save` is given what has changed, with null for what was cleared. */
export function edit(title, item, labels, save) {
  const text = (attributes) => h("input", { maxlength: MOST_CHARACTERS, ...attributes });
  const inputs = (names, values) => Object.entries(names).map(([name, label]) => ({ name, label, input: text({ value: values[name], ...INPUTS[name] }) }));
  const own = inputs(labels, item), added = [];
  const free = inputs(Object.fromEntries(Object.keys(item.fields).map((name) => [name, name])), item.fields);
  // An input drops line breaks, so it is compared with what it first held.
  const first = new Map([...own, ...free].map(({ input }) => [input, input.value]));
  const changes = (rows) => rows.filter(({ input }) => input.value !== first.get(input)).map(({ name, input }) => [name, input.value || null]);

  const add = button("Add a field", () => {
    const [name, value] = [text(), text({ oninput: () => (name.required = Boolean(value.value)) })];
    added.push([name, value]);
    add.before(h("div.pair", field("Name", name), field("Value", value)));
    name.focus();
  }, ".small");

  return ask(title, h("div.stack.tight", [...own, ...free].map(({ label, input }) => field(label, input)), add), "Save", () => {
    const fields = [...changes(free), ...added.filter(([, value]) => value.value).map(([name, value]) => [name.value, value.value])];
    return save(Object.fromEntries([...changes(own), ...(fields.length ? [["fields", Object.fromEntries(fields)]] : [])]));
  });
}
