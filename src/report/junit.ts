import { indent, printable } from "./text.ts";
import type { Failure, Properties, TestCase, TestSuite, TestSuites } from "./tree.ts";

type Attributes = Record<string, string | number | undefined>;

export function junitReport({ properties, testsuite = [], failure, ...attributes }: TestSuites): string {
  const children = [...propertiesElement(properties), ...testsuite.flatMap(suiteElement), ...failureElement(failure)];
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element("testsuites", attributes, children).join("\n")}\n`;
}

function suiteElement({ properties, testcase = [], testsuite = [], ...attributes }: TestSuite): string[] {
  const children = [...testcase.flatMap(caseElement), ...testsuite.flatMap(suiteElement)];
  return element("testsuite", attributes, [...propertiesElement(properties), ...children]);
}

export function propertiesElement(properties: Properties | undefined): string[] {
  const children = properties?.property.flatMap((property) => element("property", property));
  return children ? element("properties", {}, children) : [];
}

function caseElement({ failure, flakyFailure = [], skipped, ...attributes }: TestCase): string[] {
  // In the shape that Maven Surefire gave it.
  const flakes = flakyFailure.flatMap(({ message, text }) =>
    element("flakyFailure", { message, type: "" }, [textElement("stackTrace", {}, text)]),
  );
  return element("testcase", attributes, [
    ...failureElement(failure),
    ...flakes,
    ...(skipped ? element("skipped", skipped) : []),
  ]);
}

function failureElement(failure: Failure | undefined): string[] {
  return failure ? [textElement("failure", { message: failure.message, type: "" }, failure.text)] : [];
}

function textElement(name: string, attributes: Attributes, text = ""): string {
  return `${openTag(name, attributes)}${escaped(text, /[&<>]/g)}</${name}>`;
}

export function element(name: string, attributes: Attributes, children: string[] = []): string[] {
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
