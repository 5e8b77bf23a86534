// Reads JUnit XML as it is written. What its names mean is for dialects.ts to say.
import { decodeBuffer } from "encoding-sniffer";
import { SaxesParser } from "saxes";
import { messageOf, UserError } from "../../util/errors.ts";
import { checkSize } from "../../util/text.ts";

type Attributes = Record<string, string | undefined>;

export interface XmlSuite {
  attributes: Attributes;
  parent?: XmlSuite;
  properties: Map<string, string>;
  /** How many <testcase> elements it holds. */
  size: number;
}

export interface XmlCase {
  attributes: Attributes;
  suite?: XmlSuite;
  /** The name of the root element. */
  reportName?: string;
  /** The attributes of the first child of each name, such as `failure`. */
  marks: Map<string, Attributes>;
  /** The text of <system-err>. */
  stderr: string;
  line: number;
}

export class NotAReportError extends UserError {}

const maxDepth = 100;

/** By its byte order mark or its declaration, which is all that the first bytes can hold. */
export function decodeReport(bytes: Uint8Array, file: string): string {
  checkSize(bytes.length, file);
  return decodeBuffer(Buffer.from(bytes), { defaultEncoding: "utf-8", maxBytes: 100 });
}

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
      throw new NotAReportError(`this is not a JUnit report: it starts with <${name}>, not <testsuites>`, here());
    }
    if (open.push(name) > maxDepth) {
      throw new UserError(`this report is nested deeper than the limit of ${maxDepth} elements`, here());
    }
    if (parent === undefined) reportName = attributes.name;
    if (name === "testsuite") suite = { attributes, parent: suite, properties: new Map(), size: 0 };
    else if (name === "testcase") {
      if (!attributes.name && !attributes.classname) throw new UserError("this <testcase> has no name", here());
      cases.push({ attributes, suite, reportName, marks: new Map(), stderr: "", line: parser.line });
      if (suite) suite.size++;
    } else if (parent === "testcase") {
      const marks = cases.at(-1)?.marks;
      if (!marks?.has(name)) marks?.set(name, attributes);
    } else if (name === "property") suite?.properties.set(attributes.name ?? "", attributes.value ?? "");
  });
  const onText = (text: string) => {
    const last = cases.at(-1);
    if (last && open.at(-1) === "system-err" && open.at(-2) === "testcase") last.stderr += text;
  };
  parser.on("text", onText);
  parser.on("cdata", onText);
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
