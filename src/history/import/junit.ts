// Reads JUnit XML as it is written. What its names mean is for dialects.ts to say.
import { SaxesParser } from "saxes";
import { messageOf, UserError } from "../../util/errors.ts";

type Attributes = Record<string, string | undefined>;

export interface XmlSuite {
  attributes: Attributes;
  parent?: XmlSuite;
  properties: Set<string>;
}

export interface XmlCase {
  attributes: Attributes;
  suite?: XmlSuite;
  /** The name of the root element. */
  reportName?: string;
  /** The attributes of the first child of each name, such as `failure`. */
  marks: Map<string, Attributes>;
}

export class NotJUnitError extends UserError {}

const maxDepth = 100;

export function parseJUnit(text: string, file: string): XmlCase[] {
  const parser = new SaxesParser({ position: true, xmlns: false });
  const cases: XmlCase[] = [];
  const open: string[] = [];
  let suite: XmlSuite | undefined;
  let reportName: string | undefined;
  const here = () => ({ file, line: parser.line });

  parser.on("doctype", (doctype) => {
    if (doctype.includes("<!ENTITY")) {
      throw new UserError("this report declares XML entities, which are never expanded; remove its DOCTYPE", here());
    }
  });
  parser.on("opentag", ({ name, attributes }) => {
    const parent = open.at(-1);
    if (parent === undefined && name !== "testsuites" && name !== "testsuite") {
      throw new NotJUnitError(`this is not a JUnit report: it starts with <${name}>, not <testsuites>`, here());
    }
    if (open.push(name) > maxDepth) {
      throw new UserError(`this report is nested deeper than the limit of ${maxDepth} elements`, here());
    }
    if (parent === undefined) reportName = attributes.name;
    if (name === "testsuite") suite = { attributes, parent: suite, properties: new Set() };
    else if (name === "testcase") {
      if (!attributes.name && !attributes.classname) throw new UserError("this <testcase> has no name", here());
      cases.push({ attributes, suite, reportName, marks: new Map() });
    } else if (parent === "testcase") {
      const marks = cases.at(-1)?.marks;
      if (!marks?.has(name)) marks?.set(name, attributes);
    } else if (name === "property") suite?.properties.add(attributes.name ?? "");
  });
  parser.on("closetag", ({ name }) => {
    open.pop();
    if (name === "testsuite") suite = suite?.parent;
  });

  try {
    // Many runners copy a test's colour codes into the report, though XML forbids them.
    parser.write(text.replace(/(?![\t\n\r])\p{Cc}|&#(?:27|x1b);/giu, " ").replace(/^(\s+)(<\?xml.*?\?>)/, "$2$1"));
    parser.close();
  } catch (error) {
    if (error instanceof UserError) throw error;
    const reason = messageOf(error).replace(/^\d+:\d+: |\.$/g, "");
    throw new UserError(`this report is not well-formed XML: ${reason}`, here());
  }
  return cases;
}
