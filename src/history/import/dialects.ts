// Which test a <testcase> belongs to. Each runner means something else by `classname` and `name`.
import { posix } from "node:path";
import { caseId } from "../cases.ts";
import { pathFrom } from "../change.ts";
import { packageFailure } from "../test-ids.ts";
import type { XmlCase, XmlSuite } from "./junit.ts";

export interface TestIdentity {
  id: string;
  path?: string;
  /** The method, subtest or step. */
  part?: string;
  /**
   * How the runner writes a retry, if as a second <testcase>: after one that shows the failure, or after one that
   * looks like a pass. Elsewhere a second one is another test of the same name.
   */
  retries?: "after-failure" | "after-pass";
  /** It stands for a failure outside the tests, such as that of a build. */
  isMadeUp?: boolean;
  /** Whether its time is part of another <testcase>'s, as a Go subtest's is. */
  isTimedAbove?: boolean;
  /** The element that stands for the whole of a seatrial or kuttl case. */
  whole?: XmlSuite | XmlCase;
}

interface Names {
  classname: string;
  name: string;
  suiteName: string;
  file?: string;
  /** The file of a pytest class name, if the checkout has it. */
  moduleFile?: string;
}

type Dialect = (names: Names, element: XmlCase) => TestIdentity | undefined;

const scriptFile = /\.[cm]?[jt]sx?$/;
const className = /^(?:[\p{L}_][\p{L}\d_]*\.)*\p{Lu}[\p{L}\d_$]*$/u;
const pythonTestModule = /^test_|_tests?$|^tests?$/;

const kuttl: Dialect = ({ classname, name, suiteName, file }, element) => {
  const { attributes, suite } = element;
  const looksLikeIt = attributes.assertions !== undefined && (attributes.timestamp || !className.test(classname));
  if (!suite || file || !looksLikeIt || classname !== posix.basename(suiteName)) return undefined;
  const [group = "", title] = suite.parent ? [suite.parent.attributes.name, suiteName] : [suiteName, name];
  // `--repeat` numbers each round.
  const id = caseId({ group, name: title.replace(/ #\d+$/, "") });
  return suite.parent ? { id, path: id, part: name, whole: suite } : { id, path: id, whole: element };
};

export const isChainsaws = ({ reportName }: XmlCase) => reportName === "chainsaw-report";

/** By test, a suite is a folder. By step or operation it is a test, and names its folder as its package. */
const chainsaw: Dialect = ({ name, suiteName }, element) => {
  if (!isChainsaws(element)) return undefined;
  const inPackage = element.suite?.attributes.package;
  const [folder, test] = inPackage === undefined ? [suiteName, name] : [inPackage, suiteName];
  // As in the loader, a folder that is named after its test is not repeated. A scenario follows the name in brackets.
  const isNamedAfterTest = posix.basename(folder) === test.replace(/(\[.*\])?(#\d+)?$/, "");
  const id = caseId({ group: isNamedAfterTest ? posix.dirname(folder) : folder, name: test });
  return { id, path: pathFrom(process.cwd(), folder), part: inPackage === undefined ? undefined : name };
};

const script: Dialect = ({ classname, name, suiteName, file }) => {
  // A title may end like a file's name, as "runs on Node.js" does.
  const isFile = (text: string) => scriptFile.test(text) && (/\.(test|spec)\./.test(text) || !/\s|^\p{Lu}/u.test(text));
  const path = file && scriptFile.test(file) ? file : [classname, suiteName].find(isFile);
  return path ? { id: path, path, part: name } : undefined;
};

const isPackageFailure = new RegExp(`^${packageFailure}$`);

const go: Dialect = ({ classname, name, suiteName, file }, { suite, marks }) => {
  const [test = ""] = name.split("/");
  const isMadeUp = isPackageFailure.test(name) && (marks.has("failure") || marks.has("error"));
  if (!isMadeUp && !/^(Test|Example|Fuzz|Benchmark)\S*$/.test(test)) return undefined;
  const isOtherFile = /\.py$|\.(test|spec)\.[cm]?[jt]sx?$/.test(suiteName);
  // A module's name need not have a slash, and go-junit-report gives no version.
  const isPackage = suiteName.includes("/")
    ? suiteName.endsWith(classname)
    : !file && suiteName === classname && /^[a-z][a-z\d_.-]*$/.test(suiteName);
  const isTold =
    suite?.properties.has("go.version") || /^(Build|Runtime) error$/.test(marks.get("error")?.message ?? "");
  if (!isTold && (!isPackage || isOtherFile)) return undefined;
  // gotestsum can shorten either.
  const inPackage = classname.length > suiteName.length ? classname : suiteName;
  const subtest = name === test ? {} : { part: name, isTimedAbove: true };
  return { id: `${inPackage}.${test}`, retries: "after-failure", isMadeUp, ...subtest };
};

/** The dotted name of a pytest case's module and classes. A module that could not be collected has no classname. */
export function pythonNameOf({ attributes, suite, reportName }: XmlCase): string | undefined {
  const dotted = attributes.classname || attributes.name || "";
  const isPytest =
    suite?.attributes.name === "pytest" || reportName === "pytest tests" || attributes.file?.endsWith(".py");
  // `com.acme.test.CartTest` is a JVM class, in a package that is only named like a module.
  const last = guessModule(dotted).at(-1) ?? "";
  return isPytest || (pythonTestModule.test(last) && last.includes("_")) ? dotted : undefined;
}

function guessModule(dotted: string): string[] {
  const words = dotted.split(".");
  return words.slice(0, words.findLastIndex((word) => !/^\p{Lu}/u.test(word)) + 1);
}

const python: Dialect = ({ name, file, moduleFile }, element) => {
  const dotted = pythonNameOf(element);
  if (dotted === undefined) return undefined;
  const module = guessModule(dotted);
  const last = module.at(-1);
  // `file` is where an inherited test was written, which may not be the module that ran it.
  const path = moduleFile ?? (file?.endsWith(`${last}.py`) || !last ? file : `${module.join("/")}.py`);
  if (!path) return undefined;
  // pytest-rerunfailures leaves an empty <testcase> for each failed try, which the suite does not count.
  const { suite } = element;
  const retries = suite && Number(suite.attributes.tests ?? suite.size) !== suite.size ? "after-pass" : undefined;
  return { id: path, path, part: [...dotted.split(".").slice(module.length), name].join("::"), retries };
};

const jvm: Dialect = ({ classname, name, suiteName, file }, { suite }) => {
  if (file && !/\.(java|scala|kt|groovy)$/.test(file)) return undefined;
  // jest-junit's default, which repeats the title.
  if (classname === name && !classname.includes(".")) return undefined;
  // With display names turned on, only the suite still names the class.
  const isQualified = (text: string) => text.includes(".") && className.test(text);
  const named = !isQualified(classname) && isQualified(suiteName) ? suiteName : classname;
  if (!className.test(named)) return undefined;
  // Surefire puts retries inside the <testcase>, and parameters may share a display name.
  const isSurefire = suite?.attributes["xsi:noNamespaceSchemaLocation"]?.includes("surefire");
  return { id: named.replace(/\$.*/, ""), path: file, part: name, retries: isSurefire ? undefined : "after-failure" };
};

const anyFile: Dialect = ({ name, file }) => (file ? { id: file, path: file, part: name } : undefined);

/** node:test and jest-junit, with no file: the outermost `describe` is the nearest thing to one. */
const titled: Dialect = ({ classname, name }, { suite }) => {
  if (classname !== "test" && classname.trim() !== name.trim()) return undefined;
  let outermost = suite;
  while (outermost?.parent) outermost = outermost.parent;
  const title = outermost?.attributes.name;
  return title && title !== "undefined" ? { id: title, part: name } : { id: name.trim() };
};

export function identify(element: XmlCase, root: string, pythonFiles?: ReadonlyMap<string, string>): TestIdentity {
  const { attributes, suite } = element;
  const { classname = "", name = "" } = attributes;
  let file = attributes.file;
  for (let outer = suite; outer && !file; outer = outer.parent) file = outer.attributes.file;
  const names = {
    classname,
    name,
    suiteName: suite?.attributes.name ?? "",
    file: file && pathFrom(root, file),
    moduleFile: pythonFiles?.get(classname || name),
  };
  for (const dialect of [chainsaw, kuttl, go, script, python, jvm, anyFile, titled]) {
    const found = dialect(names, element);
    if (found)
      return dialect === script ? { ...found, id: pathFrom(root, found.id), path: pathFrom(root, found.id) } : found;
  }
  return { id: [classname || names.suiteName, name].filter(Boolean).join("."), retries: "after-failure" };
}
