// Why something failed.
import type { PageField, PageProblem, PageStep } from "../model.ts";
import { type DomChild, h } from "./dom.ts";
import { disclosure, firstOf } from "./folds.ts";
import { formatLength } from "./format.ts";

export function problemList(problems: PageProblem[], max = 20): DomChild {
  return firstOf(problems, max, ({ message, source, fields, notes, output }) =>
    h(
      "div",
      "problem",
      h("div", "headline", h("span", "text", message), source && h("code", "source", source)),
      firstOf(fields, 12, fieldView),
      notes.length > 0 && h("div", "text dim", notes.join("\n")),
      output !== undefined && output !== "" && block(output),
    ),
  );
}

export function causeView(cause: string | undefined): DomChild {
  // An indented line is detail, such as a rule to copy.
  const parts = cause?.split(/((?:^[ \t].*\n?)+)/m).map((part, n) => {
    const text = part.replace(/\n$/, "");
    return text !== "" && (n % 2 === 1 ? h("code", "text", dedented(text)) : h("div", "text", text));
  });
  return cause && h("div", "cause", h("b", "", "Cause"), h("div", "grow", parts));
}

/** The style sheet indents it, so that a wrapped line is indented too. */
function dedented(text: string): string {
  const depth = Math.min(...(text.match(/^[ \t]*(?=\S)/gm) ?? []).map(({ length }) => length));
  return text.replace(/^[ \t]+/gm, (space) => space.slice(depth));
}

/** The cause first, then what was checked, then what the cluster showed. */
export function failureView({ cause, problems, evidence }: PageStep, withCause: boolean): DomChild {
  return [
    withCause && causeView(cause),
    problemList(problems),
    evidence.map(({ title, lines }) => disclosure(title, block(lines.join("\n")), lines.length <= 25)),
  ];
}

export const block = (text: string): HTMLElement => h("pre", { tabindex: 0 }, text);

function fieldView({ path, difference, history }: PageField): HTMLElement {
  const [only] = history;
  return h(
    "div",
    "field",
    h("div", "path", h("code", "", path), difference?.source && h("code", "source", difference.source)),
    difference && [
      valueLine("expected", "good", difference.expected),
      valueLine("actual", "bad", difference.actual),
      difference.hint && valueLine("hint", "plain", difference.hint),
    ],
    history.length > 1
      ? firstOf(history, 8, ({ afterMs, value, manager }) =>
          valueLine(`+${formatLength(afterMs)}`, "plain", value, manager),
        )
      : only?.manager && valueLine("history", "plain dim", `unchanged, as ${only.manager} wrote it`),
  );
}

export function valueLine(label: string, kind: string, value: string, manager?: string): HTMLElement {
  const by = manager && h("span", "dim", `  by ${manager}`);
  return h("div", `value ${kind}`, h("span", "label", label), h("code", "", value, by));
}
