// Finds the tests in a checkout by each language's conventions, under the ids that their reports will give them.
import type { Test } from "../../history/model.ts";
import { parseSpecId } from "../../history/test-ids.ts";
import { classOf, folderOf, isWithin, type Language, languageOf, pathAndFolders, withoutExtension } from "../paths.ts";
import type { Checkout } from "./checkout.ts";
import { goFileOf } from "./go-tests.ts";

export type DiscoveredTest = Test & { path: string };

const testFiles: Record<Language, RegExp> = {
  script: /\.(test|spec)\.[cm]?[jt]sx?$/,
  python: /(^|\/)test_[^/]*\.py$|_test\.py$/,
  go: /_test\.go$/,
  jvm: /(^|\/)(\w*[tT]ests?|it)\//,
};
const testClass = /(^|\.)Test[A-Z]\w*$|(Test|Tests|TestCase|Suite|Spec|IT)$/;

export function discover(checkout: Checkout, language: Exclude<Language, "go">): DiscoveredTest[] {
  if (language === "script" || language === "python") {
    return checkout.paths().flatMap((path) => (testFiles[language].test(path) ? { id: path, path } : []));
  }
  return [...checkout.sources(language)].flatMap(([path, { tests }]) => {
    if (!testFiles[language].test(path)) return [];
    return tests.filter((id) => testClass.test(id) && !/(Utils?|Helpers?|Data)$/.test(id)).map((id) => ({ id, path }));
  });
}

/** The test that a path would hold, for when the file is not at hand. */
export function testNamedBy(path: string): DiscoveredTest | undefined {
  const language = languageOf(path);
  if (!language || language === "go" || !testFiles[language].test(path)) return undefined;
  if (language !== "jvm") return { id: path, path };
  const id = classOf(path);
  return id && testClass.test(id) && !/(Utils?|Helpers?|Data)$/.test(id) ? { id, path } : undefined;
}

/** Names a test file as the history names others like it: by a dotted module, or from a folder below the root. */
export function namedLike(test: DiscoveredTest, known: readonly Test[]): DiscoveredTest {
  if (test.id !== test.path) return test;
  const dotted = (path: string) => withoutExtension(path).replaceAll("/", ".");
  const alike = known.filter(({ path }) => path && languageOf(path) === languageOf(test.path));
  for (const folder of pathAndFolders(folderOf(test.path))) {
    const { id, path = "" } = alike.find((other) => isWithin(other.path ?? "", folder)) ?? {};
    if (id === undefined) continue;
    const spell = [(same: string) => same, dotted].find((one) => one(path).endsWith(id));
    const skipped = spell ? spell(path).length - id.length : Infinity;
    return spell && skipped <= folder.length + 1 ? { id: spell(test.path).slice(skipped), path: test.path } : test;
  }
  return test;
}

/** The language that a test is in, as far as its path or the look of its id tells. */
export function languageOfTest({ id, path }: Test): Language | undefined {
  if (parseSpecId(id)) return "go";
  if (path) return languageOf(path);
  if (/\/.*\.(Test|Example|Fuzz|Benchmark)\w*$/.test(id)) return "go";
  return /^(\w+\.)*[A-Z][\w$]*$/.test(id) && (id.includes(".") || testClass.test(id)) ? "jvm" : undefined;
}

/** Where a known test's file is now. Reports often give no path, or one from a folder below the root. */
export function locator(checkout: Checkout, languages: ReadonlySet<Language>): (test: Test) => string | undefined {
  const declared = new Map<string, string>();
  if (languages.has("jvm")) {
    for (const [path, { declares }] of checkout.sources("jvm")) for (const id of declares) declared.set(id, path);
  }
  return ({ id, path }) => {
    const inGo = languages.has("go") ? goFileOf({ id, path }, checkout) : undefined;
    if (inGo || parseSpecId(id)) return inGo;
    if (path && checkout.has(path)) return path;
    const fitting = path ? checkout.endingIn(path) : [];
    return declared.get(id) ?? (fitting.length === 1 ? fitting[0] : undefined);
  };
}
