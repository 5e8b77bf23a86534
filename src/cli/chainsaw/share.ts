// Chainsaw's share of a run.
import { extname, join } from "node:path";
import type { Json } from "../../data/json.ts";
import { type Folder, findFolders } from "../../formats/chainsaw/folders.ts";
import type { Configuration, Settings } from "../../formats/chainsaw/settings.ts";
import { loadSuite } from "../../formats/chainsaw/suite.ts";
import { assign, readValues } from "../../formats/chainsaw/values.ts";
import { isFolder } from "../../formats/common/files.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { sensitiveName } from "../../record/secret-forms.ts";
import type { ReportFormat } from "../../report/files.ts";
import { exactly, nameFilter } from "../../suites/name-filter.ts";
import { UserError, type Warn } from "../../util/errors.ts";
import { shellJoin } from "../../util/shell.ts";
import type { TestFlags } from "../flags.ts";
import { rerunCommand } from "../rerun.ts";
import type { Share } from "../suites.ts";

export interface Territory {
  roots: string[];
  /** Whether a folder below them is another format's. */
  isTaken(folder: Folder): boolean;
}

const reportFormats = {
  JSON: "chainsaw-json",
  XML: "junit-test",
  "JUNIT-TEST": "junit-test",
  "JUNIT-STEP": "junit-step",
  "JUNIT-OPERATION": "junit-operation",
} as const;

export async function chainsawShare(
  { roots, isTaken }: Territory,
  configuration: Configuration,
  flags: TestFlags,
  warn: Warn,
): Promise<Share> {
  const { fields } = configuration;
  const file = roots.find((root) => !isFolder(root));
  if (file !== undefined) throw new UserError(`${file} is a file, where a folder of tests is needed`);
  if (flags.timeout !== undefined)
    warn("--timeout does not reach Chainsaw's tests; they have --assert-timeout and its kin");
  const values = await readValues(flags.values ?? []);
  for (const text of flags.set ?? []) assign(values, text, "--set");
  for (const text of flags.setString ?? []) assign(values, text, "--set-string");
  const settings: Settings = {
    ...configuration,
    values,
    selector: flags.selector?.join(","),
    shard: shardOf(flags, warn),
    hasCluster: !flags.noCluster,
    keepsFailures: flags.delete === "success",
    isBare: flags.startControlPlane,
  };
  const refuse = (path: string) => {
    throw new UserError(`cannot read the folder ${path}`);
  };
  const folders = () => findFolders(roots, fields.testFile, refuse).filter((folder) => !isTaken(folder));
  return {
    parallel: fields.parallel,
    repeat: fields.repeatCount,
    failFast: fields.failFast,
    namespace: fields.namespace,
    secrets: secretsIn(values),
    reportFiles: reportFilesOf(configuration, flags),
    whyEmpty: () => whyEmpty(settings, flags, roots, folders().length > 0),
    rerun: ({ directory, name }, given) =>
      rerunCommand("test", given, [], ["--test-dir", directory, "--test", exactly(name)]),
    async load(reader) {
      const suite = await loadSuite(settings, folders, reader);
      return { ...suite, findCases: async () => (flags.unit ? [] : byName(await suite.findCases(), flags)) };
    },
  };
}

function shardOf({ shardIndex: index = 0, shardCount: count }: TestFlags, warn: Warn): Settings["shard"] {
  if (count && index < count) return { index, count };
  if (count || index > 0) warn("--shard-index counts from 0 and must be below --shard-count, so every test runs");
  return undefined;
}

async function byName(entries: CaseEntry[], { test, exclude = [] }: TestFlags): Promise<CaseEntry[]> {
  const isWanted = test ? await nameFilter(test) : () => true;
  const chosen = entries.filter(({ name }) => isWanted(name));
  for (const pattern of exclude) {
    const excludes = await nameFilter(pattern);
    for (const entry of chosen) if (excludes(entry.name)) entry.skip ??= `excluded by ${pattern}`;
  }
  return chosen;
}

function whyEmpty({ fields, selector }: Settings, flags: TestFlags, roots: string[], hasTests: boolean): string {
  if (!hasTests)
    return `there is no ${fields.testFile ?? "chainsaw-test.yaml"} and no numbered file in ${roots.join(", ")}`;
  const { includeTestRegex: include, excludeTestRegex: exclude } = fields;
  const filters = Object.entries({
    selector,
    "include-test-regex": include,
    "exclude-test-regex": exclude,
    test: flags.test,
  });
  const words = [
    ...filters.flatMap(([flag, value]) => (value ? [`--${flag}`, value] : [])),
    ...(flags.unit ? ["--unit"] : []),
  ];
  const hint =
    include && !include.includes("/") ? `; a test's name comes after "chainsaw/", as in chainsaw/${include}` : "";
  return `no test is left by ${shellJoin(words)}${hint}`;
}

function secretsIn(value: Json, name = ""): string[] {
  if (typeof value === "string") return sensitiveName.test(name) ? [value] : [];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => secretsIn(inner, Array.isArray(value) ? name : key));
}

function reportFilesOf(
  { fields, isFirstVersion }: Configuration,
  flags: TestFlags,
): Partial<Record<ReportFormat, string>> {
  const isImplied =
    !isFirstVersion && flags.report === undefined && (flags.reportPath ?? flags.reportName) !== undefined;
  const format = fields.reportFormat ?? (isImplied ? "JSON" : undefined);
  if (!format) return {};
  const name = fields.reportName || "chainsaw-report";
  const extension = extname(name) ? "" : format === "JSON" ? ".json" : ".xml";
  return { [reportFormats[format]]: join(fields.reportPath ?? flags.artifactsDir ?? "", name + extension) };
}
