// Choose the days of a report.
import { button, field, h } from "../../lib/dom.js";
import { isoDay } from "../../lib/format.js";

/** The first and last day of `count` months. `month` counts from 1, and may lie outside the year. */
const months = (year, month, count) => ({ since: isoDay(new Date(year, month - 1, 1, 12)), until: isoDay(new Date(year, month - 1 + count, 0, 12)) });

/** The days of a row's period, such as 2027, 2027-Q1 or 2027-01, that lie within the report's. */
export function daysOf(label, whole) {
  const [, year, quarter, month, day] = label.match(/^(\d{4})(?:-Q(\d)|-(\d\d)(-\d\d)?)?$/) ?? [];
  if (!year) return whole;
  if (day) return { since: label, until: label };
  const { since, until } = quarter ? months(year, 3 * quarter - 2, 3) : month ? months(year, Number(month), 1) : months(year, 1, 12);
  return { since: whole.since > since ? whole.since : since, until: whole.until && whole.until < until ? whole.until : until };
}

export function periodPicker(onChange) {
  const [since, until] = [0, 1].map(() => h("input", { type: "date", min: "1000-01-01", max: "9999-12-31", onchange: () => isValid() && onChange() }));
  const isValid = () => since.validity.valid && until.validity.valid; // a year is not, while it is being typed

  function setMonth(day, later = 0) {
    const [year, month] = (day || isoDay(new Date())).split("-").map(Number);
    ({ since: since.value, until: until.value } = months(year, month + later, 1));
  }

  const turn = (label, sign, later) => button(sign, () => { setMonth(since.value, later); onChange(); }, "", { "aria-label": label, title: label });
  return {
    elements: [field("From", since), field("To", until), h("div.row", turn("The month before", "‹", -1), turn("The month after", "›", 1))],
    days: () => ({ since: since.value, until: until.value }),
    setMonth,
  };
}
