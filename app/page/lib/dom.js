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

/** Fill only if `data` has changed, and keep the keyboard's focus on the control of the same id. */
export function redraw(element, data, children) {
  const drawn = JSON.stringify(data);
  if (element.drawn === drawn) return;
  const focused = element.contains(document.activeElement) && document.activeElement;
  fill(element, children());
  element.drawn = drawn;
  if (focused) (document.getElementById(focused.id) ?? element.querySelector("a, button"))?.focus({ preventScroll: Boolean(focused.id) });
}

export const field = (label, input) => h("label.field", label, input);

export const select = (choices, attributes) =>
  h("select", attributes, Object.entries(choices).map(([value, label]) => h("option", { value }, label)));

// Of the last click on any button, since a double click's second half may meet a button that was drawn meanwhile.
let wasSlow = false;

/** An action that returns a promise runs once for a double click, and not again until it has ended. */
export function button(label, action, kind = "", attributes = {}) {
  const element = h(`button${kind}`, {
    type: "button",
    async onclick(event) {
      if (element.ariaBusy || (wasSlow && event.detail > 1)) return;
      const result = action();
      if (!(wasSlow = result instanceof Promise)) return;
      element.ariaBusy = "true";
      await result.finally(() => (element.ariaBusy = null));
    },
    ...attributes,
  }, label);
  return element;
}

/** Pairs of a term and its value. Those without a value are left out. */
export const facts = (pairs) =>
  h("dl.facts", pairs.filter(([, value]) => value).map(([term, value]) => h("div", h("dt", term), h("dd", value))));

/** Each column is its heading, its classes, and what it shows of an item. */
export function table(columns, items) {
  const shown = columns.filter(Boolean);
  return h("div.card.flush.table", h("table",
    h("thead", h("tr", shown.map(([heading, kind]) => h(`th${kind}`, heading)))),
    h("tbody", items.map((item) => h("tr", shown.map(([, kind, cell]) => h(`td${kind}`, cell(item))))))));
}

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
  async during(action, text) {
    try {
      if (text) this.busy(text);
      await action();
      fill(this.element);
    } catch (error) {
      this.fail(error);
    }
  }
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
