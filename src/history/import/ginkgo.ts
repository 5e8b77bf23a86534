// Ginkgo v2's JUnit and JSON reports, which give each spec the same id.
import * as z from "zod";
import { formatPath } from "../../data/json.ts";
import { groupBy } from "../../util/collections.ts";
import { orFail, UserError } from "../../util/errors.ts";
import { digest } from "../cases.ts";
import { cleanPath, pathFrom } from "../change.ts";
import { combineResults, type Test, type TestOutcome, type TestResult } from "../model.ts";
import { specId, suiteNode, withoutLabels } from "../test-ids.ts";
import { parseTime } from "../times.ts";
import { NotAReportError, type XmlCase } from "./junit.ts";

interface GinkgoSuite {
  path: string;
  description: string;
  start: string;
  seed: string;
  isDryRun: boolean;
  specs: GinkgoSpec[];
}

interface GinkgoSpec {
  text: string;
  /** Such as BeforeSuite, which no filter can ask for. */
  isSuiteNode: boolean;
  file?: string;
  state: string;
  durationMs?: number;
  wasRetried: boolean;
}

const failedStates = ["failed", "panicked", "timedout", "aborted"];

export function resultsOfSuites(suites: readonly GinkgoSuite[], root: string) {
  const tests: Test[] = [];
  const results: TestResult[] = [];
  const otherFailures: string[] = [];
  for (const { path, description, isDryRun, specs } of suites) {
    const folder = pathFrom(root, path) || ".";
    for (const { text, isSuiteNode, file, state, durationMs, wasRetried } of specs) {
      const passed = wasRetried ? "flaky" : "passed";
      // An interrupted spec has no verdict.
      const outcome: TestOutcome | false = failedStates.includes(state) ? "failed" : state === "passed" && passed;
      if (isSuiteNode && outcome === "failed") otherFailures.push(`${folder} ${text}`);
      if (isSuiteNode || state === "pending") continue;
      const id = specId({ folder, suite: description, text });
      tests.push({ id, path: file && pathFrom(root, file) });
      if (outcome && !isDryRun) results.push({ test: id, outcome, durationMs });
    }
  }
  // JUnit's time is the JSON's without its fraction and zone.
  const summaries = suites.flatMap(({ path, start, seed, specs }) =>
    specs.length > 0 ? JSON.stringify([path, start.slice(0, 19), seed, specs.map(({ state }) => state)]) : [],
  );
  return {
    tests,
    results: combineResults(results),
    otherFailures,
    times: suites.map(({ start }) => parseTime(start)),
    ginkgoRun: summaries.length > 0 ? digest(...summaries.sort()) : undefined,
  };
}

export const isGinkgos = ({ suite }: XmlCase): boolean => suite?.properties.has("SuiteSucceeded") === true;

export function suitesInJUnit(cases: readonly XmlCase[]): GinkgoSuite[] {
  return [...groupBy(cases, ({ suite }) => suite)].map(([suite, own]) => ({
    path: cleanPath(suite?.attributes.package ?? ""),
    description: suite?.attributes.name ?? "",
    start: suite?.attributes.timestamp ?? "",
    seed: suite?.properties.get("RandomSeed") ?? "",
    isDryRun: suite?.properties.get("DryRun") === "true",
    specs: own.map(specInJUnit),
  }));
}

const namesSuiteNode = new RegExp(`^${suiteNode}`);
const entersSuiteNode = new RegExp(`^> Enter ${suiteNode}`);

/** The name is `[It] text [labels]`, where a suite may turn off either bracket. The timeline has the rest. */
function specInJUnit({ attributes: { name = "", status = "", time }, stderr: timeline }: XmlCase): GinkgoSpec {
  const hasType = /^\[It\]( |$)/.test(name);
  const labelled = hasType ? name.slice("[It] ".length) : name;
  const leaf = leafIn(timeline);
  const text = leaf && withoutLabels(labelled).find((one) => one.trimEnd().endsWith(leaf.text.trimEnd()));
  return {
    text: text ?? labelled,
    isSuiteNode: !hasType && (name === "" || namesSuiteNode.test(name) || entersSuiteNode.test(timeline)),
    // A spec has a file only if its text is certain.
    file: text === undefined ? undefined : leaf?.file,
    state: status,
    durationMs: Number(time) >= 0 ? Number(time) * 1000 : undefined,
    wasRetried: /^Attempt #\d+ Failed\. +Retrying/m.test(timeline),
  };
}

function leafIn(timeline: string): { text: string; file: string } | undefined {
  const start = timeline.indexOf("> Enter [It] ");
  const rest = start < 0 ? "" : timeline.slice(start + "> Enter [It] ".length);
  const entry = rest.slice(0, Math.max(rest.search(/\.go:\d+ @ /), 0));
  const dash = entry.lastIndexOf(" - ");
  return dash < 0 ? undefined : { text: entry.slice(0, dash), file: `${entry.slice(dash + 3)}.go` };
}

const jsonReport = z.array(
  z.object({
    SuitePath: z.string(),
    SuiteDescription: z.string(),
    StartTime: z.string(),
    SuiteConfig: z.object({ RandomSeed: z.number(), DryRun: z.boolean() }).partial().optional(),
    SpecReports: z
      .array(
        z.object({
          ContainerHierarchyTexts: z.array(z.string()).nullish(),
          LeafNodeType: z.string(),
          LeafNodeText: z.string(),
          LeafNodeLocation: z.object({ FileName: z.string().optional() }),
          State: z.string(),
          RunTime: z.number().nonnegative(),
          NumAttempts: z.number().default(1),
          MaxMustPassRepeatedly: z.number().default(0),
        }),
      )
      .nullish(),
  }),
);

export function suitesInJson(text: string, file: string): GinkgoSuite[] {
  if (!/"SuitePath"\s*:/.test(text)) throw new NotAReportError("this JSON is not a Ginkgo report", { file });
  const { data, error } = jsonReport.safeParse(orFail("this report is not JSON", () => JSON.parse(text), { file }));
  if (!data) {
    const { path = [], message } = error.issues[0] ?? {};
    const place = formatPath(path.map((key) => (typeof key === "number" ? key : String(key))));
    throw new UserError(`this is not a Ginkgo report: ${place}: ${message}`, { file });
  }
  return data.map((suite) => ({
    path: cleanPath(suite.SuitePath),
    description: suite.SuiteDescription,
    start: suite.StartTime,
    seed: String(suite.SuiteConfig?.RandomSeed ?? ""),
    isDryRun: suite.SuiteConfig?.DryRun === true,
    specs: (suite.SpecReports ?? []).map((spec) => {
      const isSuiteNode = spec.LeafNodeType !== "It";
      const before = isSuiteNode ? [`[${spec.LeafNodeType}]`] : (spec.ContainerHierarchyTexts ?? []);
      return {
        text: [...before, spec.LeafNodeText].filter(Boolean).join(" "),
        isSuiteNode,
        file: spec.LeafNodeLocation.FileName || undefined,
        state: spec.State,
        durationMs: spec.RunTime / 1e6,
        wasRetried: spec.NumAttempts > 1 && spec.MaxMustPassRepeatedly === 0,
      };
    }),
  }));
}
