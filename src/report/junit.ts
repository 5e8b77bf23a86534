import { indent, printable } from "./text.ts";
import type { Failure, TestCase, TestSuite, TestSuites } from "./tree.ts";

type Attributes = Record<string, string | number | undefined>;

export function junitReport({ testsuite = [], failure, ...attributes }: TestSuites): string {
  const root = element("testsuites", attributes, [...testsuite.flatMap(suiteElement), ...failureElement(failure)]);
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root.join("\n")}\n`;
}

function suiteElement({ testcase = [], testsuite = [], ...attributes }: TestSuite): string[] {
  return element("testsuite", attributes, [...testcase.flatMap(caseElement), ...testsuite.flatMap(suiteElement)]);
}

function caseElement({ failure, skipped, ...attributes }: TestCase): string[] {
  return element("testcase", attributes, [...failureElement(failure), ...(skipped ? element("skipped", skipped) : [])]);
}

function failureElement(failure: Failure | undefined): string[] {
  if (!failure) return [];
  return [
    `${openTag("failure", { message: failure.message, type: "" })}${escaped(failure.text ?? "", /[&<>]/g)}</failure>`,
  ];
}

function element(name: string, attributes: Attributes, children: string[] = []): string[] {
  const open = openTag(name, attributes);
  return children.length === 0 ? [`${open}</${name}>`] : [open, ...indent(children), `</${name}>`];
}

function openTag(name: string, attributes: Attributes): string {
  const pairs = Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : ` ${key}="${escaped(String(value), /[&<>"\t\n]/g)}"`,
  );
  return `<${name}${pairs.join("")}>`;
}

const entities: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

function escaped(text: string, special: RegExp): string {
  return printable(text).replace(special, (character) => entities[character] ?? `&#${character.charCodeAt(0)};`);
}
