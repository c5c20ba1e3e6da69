// The view of how often and how long each work was used.
import { download, get } from "../../lib/api.js";
import { Status, button, facts, field, fill, h, select, table } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { empty, pagedList } from "../../lib/lists.js";
import { daysOf, periodPicker } from "./period.js";
import { TABLES } from "./tables.js";

const PAGE_SIZE = 50;
const PERIODS = { total: "The whole period", year: "Year", quarter: "Quarter", month: "Month", day: "Day" };

export function reportView() {
  let shown = "works", only = null, isDated = false; // `only` is the row whose plays are shown
  const status = new Status(), summary = h("div.stack.tight"), narrowed = h("div.row");
  const period = periodPicker(() => show(shown)), by = select(PERIODS, { onchange: () => show("works") });
  const tabs = Object.entries(TABLES).map(([name, { label }]) => button(label, () => { show(name); }, "", { name }));

  const list = pagedList(PAGE_SIZE, async (page) => {
    const asked = { name: shown, by: by.value, days: period.days() };
    const days = only ? { ...daysOf(only.period, asked.days), work_id: only.work_id, track_id: only.track_id } : asked.days;
    const found = await get(TABLES[asked.name].path, { ...days, by: asked.name === "works" ? asked.by : null, ...page });
    const isKnown = summary.days === String(Object.values(asked.days));
    return { ...found, asked, totals: asked.name === "works" ? found : !isKnown && (await get("report", { ...asked.days, limit: 1 })) };
  }, ({ items, total, asked, totals }) => {
    if (totals) fill(Object.assign(summary, { days: String(Object.values(asked.days)) }), described(totals));
    const { columns, none } = TABLES[asked.name];
    return total ? table(columns(asked.by !== "total", (row) => { show("plays", row); tabs[1].focus(); }), items) : empty(none);
  });

  function show(name, row = null) {
    [shown, only] = [name, row];
    return draw(0);
  }

  function draw(offset) {
    tabs.forEach((tab) => tab.setAttribute("aria-pressed", tab.name === shown));
    fill(narrowed, only && [h("span.quiet", `Only “${only.title}”${by.value === "total" ? "" : ` in ${only.period}`}`), button("Show all", () => show("plays"), ".small")]);
    return list.show(offset);
  }

  function save(kind, options, name) {
    const days = period.days(), file = [name, ...Object.values(days)].filter(Boolean).join("_");
    return status.during(() => download(`report.${kind}`, { ...days, by: by.value, ...options }, `${file}.${kind}`), "Exporting");
  }

  // It opens on the month of the latest programme.
  const open = () => status.during(async () => {
    if (!isDated) period.setMonth((await get("scans", { limit: 1 })).items[0]?.date);
    [isDated, summary.days] = [true, null];
    await draw();
  });

  return h("div.stack", { onshown: open },
    h("div.row", h("h1.grow", "Report"),
      h("div.row", button("Export CSV", () => save("csv", { table: shown }, `report-${shown}`)), button("Export XLSX", () => save("xlsx", {}, "report"), ".primary"))),
    h("div.row.end", period.elements, field("Sum by", by)), status.element, summary,
    h("div.row", h("div.switch.tabs", { role: "group", "aria-label": "Table" }, tabs), narrowed), list.element);
}

const described = ({ scans, plays, seconds, unknown_seconds: unknown, doubtful }) => [
  h("div.card.totals", facts([["Scans", scans.toLocaleString()], ["Plays", plays.toLocaleString()],
    ["Time played", format.clock(seconds)], ["Unknown music", format.clock(unknown)]])),
  doubtful > 0 && h("p.warning", h("a", { href: "#/review" }, format.count(doubtful, "doubtful find")), " of this period may still change the report."),
];
