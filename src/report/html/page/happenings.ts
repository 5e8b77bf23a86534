// Intervals as a list: writes, requests and Events, each with the fields that it changed.
import { tones } from "../model.ts";
import { type DomChild, h } from "./dom.ts";
import type { Focus } from "./focus.ts";
import { disclosure, firstOf } from "./folds.ts";
import { formatOffset } from "./format.ts";
import { linkAround } from "./route.ts";
import type { Intervals, PageChange } from "./timeline/intervals.ts";

export interface ListStyle {
  /** On the timeline, a line selects its interval. Elsewhere it is a link. */
  select?(i: number): void;
  case?: Focus;
  /** Fields that have its words are shown, however many others there are. */
  query?: string;
}

const fieldsShown = 3;

export function intervalList(intervals: Intervals, items: number[], style: ListStyle = {}): HTMLElement {
  const isOneCase = new Set(items.map((i) => intervals.owner(i))).size === 1;
  const { select, query = "" } = style;
  const draw = (i: number) => {
    const [from, to] = [intervals.from(i), intervals.to(i)];
    const subject = isOneCase ? intervals.shortSubject(i) : intervals.row(i).subject;
    const line = [
      h("time", "", formatOffset(from)),
      h("span", "grow", h("b", "", subject), ` ${intervals.text("message", i)}`),
    ];
    const notes = [
      ...intervals.notes(i).map((note) => h("div", "text", note)),
      ...intervals.ignored(i).map(({ path, after }) => h("div", "text", `Sent, and not stored: ${path}: ${after}`)),
    ];
    const fields = intervals.changes(i).map(fieldText);
    return h(
      "div",
      `happening ${tones[intervals.tone(i)]}`,
      select
        ? h("button", { click: () => select(i) }, line)
        : h(
            "a",
            { href: linkAround({ from, to }, { case: style.case?.id, attempt: style.case?.attempt, select: i }) },
            line,
          ),
      notes.length + fields.length > 0 && h("div", "particulars", notes, fieldList(fields, query)),
    );
  };
  return h("div", "happenings", firstOf(items, select ? 15 : 25, draw));
}

const fieldText = ({ path, before, after }: PageChange) =>
  before === "(absent)" ? `${path}: ${after}` : `${path}: ${before} → ${after}`;

function fieldList(fields: string[], query: string): DomChild {
  const words = query.toLowerCase().match(/\S+/g) ?? [];
  const sought = fields.filter((field) => words.some((word) => field.toLowerCase().includes(word)));
  const shown = sought.length > 0 ? sought : fields.length <= fieldsShown + 1 ? fields : [];
  const text = (some: string[]) => some.length > 0 && h("code", "text", some.join("\n"));
  return [
    text(shown),
    shown.length < fields.length &&
      disclosure(`${shown.length > 0 ? "All " : ""}${fields.length} fields`, text(fields)),
  ];
}
