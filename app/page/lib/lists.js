// Lists that the server gives a page at a time, and the box that searches them.
import { get } from "./api.js";
import { Status, button, h, redraw } from "./dom.js";

const TYPING_MILLISECONDS = 200;

/** `load({limit, offset})` resolves to `{items, total}`, and `draw` gives that page's elements. */
export function pagedList(size, load, draw) {
  let offset = 0, turn = 0;
  const status = new Status(), body = h("div.stack");

  async function refresh(first = offset) {
    const own = (turn += 1), page = await load({ limit: size, offset: first });
    if (own !== turn) return page;
    if (first && !page.items.length) return refresh(first - size < page.total ? first - size : 0);
    offset = first;
    redraw(body, [page, offset], () => [draw(page), pager(page.total)]);
    return page;
  }

  const show = (first) => status.during(() => refresh(first));

  function pager(total) {
    const last = Math.min(offset + size, total);
    return total > size && h("div.row",
      h("span.fine.grow", `${(offset + 1).toLocaleString()}–${last.toLocaleString()} of ${total.toLocaleString()}`),
      button("Previous", () => show(Math.max(offset - size, 0)), ".small", { disabled: !offset }),
      button("Next", () => show(offset + size), ".small", { disabled: last >= total }));
  }

  return { element: h("div.stack", status.element, body), show, refresh };
}

export function searchBox(label, placeholder, onSearch) {
  let typing;
  return h("input.grow", {
    type: "search",
    maxlength: 500,
    placeholder,
    "aria-label": label,
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(onSearch, TYPING_MILLISECONDS);
    },
  });
}

/** A `load` for what is in a search box. Its pages also hold those words, as `q`. */
export const searched = (path, box) => async (page) => {
  const q = box.value.trim();
  return { q, ...(await get(path, { q, ...page })) };
};

export const empty = (...text) => h("p.card.empty", text);
