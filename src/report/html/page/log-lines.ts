// Lines of the controllers' log, each with a link to its moment on the timeline.
import { type PageRun, tones } from "../model.ts";
import { type DomChild, h } from "./dom.ts";
import type { Focus } from "./focus.ts";
import { disclosure } from "./folds.ts";
import { formatOffset } from "./format.ts";
import { linkAround } from "./route.ts";
import { type Intervals, wordsOf } from "./timeline/intervals.ts";
import { caseLink } from "./widgets.ts";

export interface LineStyle {
  /** Its words are marked. */
  query?: string;
  /** The case that the reader is at, which is then not named on each line. */
  case?: Focus;
  /** Where a line's time leads, if not to the timeline. */
  linkOf?(i: number): string;
}

/** Draws an interval of the lane `log`, or one of `steps` as a heading among them. */
export function lineDrawer(run: PageRun, intervals: Intervals, style: LineStyle): (i: number) => HTMLElement {
  const cases = new Map(run.cases.map((one) => [one.id, one]));
  const marked = marker(style.query ?? "");
  return (i) => {
    const [from, text, isStep] = [intervals.from(i), intervals.text("message", i), intervals.row(i).lane === "steps"];
    const owner = style.case === undefined ? cases.get(intervals.owner(i)) : undefined;
    const href =
      style.linkOf?.(i) ??
      linkAround({ from, to: from }, { case: style.case?.id, attempt: style.case?.attempt, select: i });
    return h(
      "div",
      { class: isStep ? "entry step" : `entry ${tones[intervals.tone(i)]}`, "data-line": i },
      h("a", { class: "time", href }, formatOffset(from)),
      h(
        "span",
        "grow",
        !isStep && run.controllers.length > 1 && h("span", "dim", `${intervals.label(i)}  `),
        isStep ? text : entryText(text, marked),
      ),
      owner && caseLink(owner),
    );
  };
}

const leadingTime = /^(?:[IWEF]\d{4} [\d:.]+ +\d+ \S+\] |\[?\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]+(?:Z|[+-][\d:]+)?\]?\s)/;
// Where the fields begin, in zap's console, JSON, logfmt and klog.
const fieldsStart = /\t\{"|^\{"|^(?:time|ts|level)=|" [\w.]+=/;
const tellingField = /((?:"(?:msg|message|error|err|panic)": ?|\b(?:msg|error|err|panic)=)"(?:[^"\\]|\\.){0,2000}")/;
const maxUnfolded = 3;

/** The text as it was printed, with the message and the error standing out from the time and the other fields. */
function entryText(text: string, marked: (text: string) => DomChild): DomChild {
  const [line = "", ...trace] = text.split("\n");
  const time = leadingTime.exec(line)?.[0] ?? "";
  const start = line.search(fieldsStart);
  const fields = start < 0 ? "" : line.slice(start + Number(line[start] === '"'));
  const dim = (part: string) => part !== "" && h("span", "dim", marked(part));
  const rest = h("div", "", marked(trace.join("\n")));
  // Go's loggers add a trace to every error, and only that of a panic says where it went wrong.
  const isOpen = /panic|^fatal|^Traceback/i.test(line) || rest.childElementCount > 0;
  return [
    dim(time),
    marked(line.slice(time.length, line.length - fields.length)),
    fields.split(tellingField).map((part, n) => (n % 2 === 1 ? marked(part) : dim(part))),
    trace.length > maxUnfolded ? disclosure(`${trace.length} more lines`, rest, isOpen) : trace.length > 0 && rest,
  ];
}

function marker(query: string): (text: string) => DomChild {
  const words = wordsOf(query).flatMap(({ word, isNegated }) => (isNegated ? [] : word.replace(/\W/g, "\\$&")));
  if (words.length === 0) return (text) => text;
  const pattern = new RegExp(`(${words.join("|")})`, "i");
  // A search for one letter would otherwise make an element of every other character.
  const maxParts = 41;
  return (text) => {
    const parts = text.split(pattern);
    const rest = parts.splice(maxParts).join("");
    return [parts.map((part, n) => (n % 2 === 1 ? h("mark", "", part) : part)), rest];
  };
}

/** The lines with the case's steps between them. */
export function withSteps(intervals: Intervals, lines: number[], one: Focus): number[] {
  const steps = lines.length > 0 ? intervals.inLane("steps").filter((i) => intervals.concerns(i, one)) : [];
  return [...steps, ...lines].sort((a, b) => intervals.from(a) - intervals.from(b));
}
