// Build elements. Text only ever becomes text nodes, so no title can turn into markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && (value !== false || name.startsWith("aria-"))) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** `h("p.quiet.fine", {title: "..."}, ...children)`; the attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  return build(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, rest);
}

export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace an element's children. Null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const field = (label, input) => h("label.field", label, input);

export const button = (label, onclick, kind = "", attributes = {}) =>
  h(`button${kind}`, { type: "button", onclick, ...attributes }, label);

/** A place for progress and errors, which screen readers announce. */
export class Status {
  element = h("div.status", { role: "status" });

  busy(text, share) {
    fill(this.element, h("p.fine", text), h("progress", { value: share, "aria-label": text }));
  }

  fail(error) {
    fill(this.element, h("p.error", { role: "alert" }, error.message));
  }

  /** Run an action, and show its error if it has one. */
  async during(action) {
    try {
      await action();
      fill(this.element);
    } catch (error) {
      this.fail(error);
    }
  }
}

/** A form in a dialog. Resolves to its values, or to null if it is dismissed. */
export function ask(title, content, action, kind = ".primary") {
  const form = h("form.stack", { method: "dialog" }, h("h2", title), content,
    h("div.row", h(`button${kind}`, { value: "yes" }, action), button("Cancel", () => dialog.close())));
  const dialog = h("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    resolve(dialog.returnValue ? Object.fromEntries(new FormData(form)) : null);
    dialog.remove();
  }));
}

export function pager({ offset, size, total }, go) {
  const last = Math.min(offset + size, total);
  return total > size && h("div.row",
    h("span.fine.grow", `${(offset + 1).toLocaleString()}–${last.toLocaleString()} of ${total.toLocaleString()}`),
    button("Previous", () => go(Math.max(offset - size, 0)), ".small", { disabled: !offset }),
    button("Next", () => go(offset + size), ".small", { disabled: last >= total }));
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
