// Chainsaw's part of a run.

import type { Json } from "../data/json.ts";
import { findFolders } from "../formats/chainsaw/folders.ts";
import { readConfiguration, type Settings } from "../formats/chainsaw/settings.ts";
import { loadSuite } from "../formats/chainsaw/suite.ts";
import { assign, readValues } from "../formats/chainsaw/values.ts";
import { isFolder } from "../formats/common/files.ts";
import { sensitiveName } from "../record/secret-forms.ts";
import { UserError } from "../util/errors.ts";
import { exactly } from "../util/regexp.ts";
import { shellJoin } from "../util/shell.ts";
import { withinAny } from "./detect.ts";
import { nameFilter, skipExcluded } from "./name-filter.ts";
import type { ChainsawSource, LoadContext, LoadedSuite } from "./source.ts";

export async function loadChainsaw(source: ChainsawSource, context: LoadContext): Promise<LoadedSuite> {
  const { division, selector, shard, hasCluster, keepsFailures, isBare } = source;
  const file = division.chainsawDirs.find((root) => !isFolder(root));
  if (file !== undefined) throw new UserError(`${file} is a file, where a folder of tests is needed`);
  const values = await readValues(source.values ?? []);
  for (const text of source.set ?? []) assign(values, text, "--set");
  for (const text of source.setString ?? []) assign(values, text, "--set-string");
  for (const value of secretsIn(values)) context.addSecret(value);
  const configuration = readConfiguration(source.file, source.overrides);
  const settings: Settings = { ...configuration, values, selector, shard, hasCluster, keepsFailures, isBare };
  const refuse = (path: string) => {
    throw new UserError(`cannot read the folder ${path}`);
  };
  const isTaken = withinAny(division.kuttlCases);
  const folders = () =>
    findFolders(division.chainsawDirs, settings.fields.testFile, refuse).filter(({ path }) => !isTaken(path));
  const suite = await loadSuite(settings, folders, context);
  return {
    ...suite,
    whyEmpty: source.passWithNoTests ? undefined : () => whyEmpty(source, settings, folders().length > 0),
    async findCases() {
      if (source.unit) return [];
      const isWanted = source.test ? await nameFilter(source.test) : () => true;
      const chosen = (await suite.findCases()).filter(({ name }) => isWanted(name));
      await skipExcluded(chosen, source.exclude);
      return chosen.map((entry) => ({
        ...entry,
        rerun: context.rerun([], "--test-dir", entry.directory, "--test", exactly(entry.name)),
      }));
    },
  };
}

function whyEmpty({ division, selector, test, unit }: ChainsawSource, { fields }: Settings, hasTests: boolean): string {
  const dirs = division.chainsawDirs.join(", ");
  if (!hasTests) return `there is no ${fields.testFile ?? "chainsaw-test.yaml"} and no numbered file in ${dirs}`;
  const { includeTestRegex: include, excludeTestRegex: exclude } = fields;
  const filters = Object.entries({ selector, "include-test-regex": include, "exclude-test-regex": exclude, test });
  const words = [
    ...filters.flatMap(([flag, value]) => (value ? [`--${flag}`, value] : [])),
    ...(unit ? ["--unit"] : []),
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
