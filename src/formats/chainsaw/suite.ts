// A Chainsaw suite as a plan: the shared namespace, if there is one, and a case for each run of each Test.

import { basename, dirname, join, relative, resolve } from "node:path";
import { nameOf } from "../../data/objects.ts";
import { parseSelector } from "../../data/selector.ts";
import type { CaseEntry, Operation, Suite } from "../../plan/plan.ts";
import { noSteps } from "../../plan/plan.ts";
import type { Reader } from "../common/files.ts";
import { loadCase, namespaceCreationMs, rootContext } from "./case.ts";
import { Link } from "./context.ts";
import { type FoundTest, testsIn } from "./discover.ts";
import type { Folder } from "./folders.ts";
import { nameRule } from "./name-patterns.ts";
import { compileNamespace } from "./namespace.ts";
import { cleanupTimeoutOf, suiteOptions } from "./options.ts";
import type { Settings } from "./settings.ts";

/** `findCases` may find none. */
export async function loadSuite(settings: Settings, findFolders: () => Folder[], reader: Reader): Promise<Suite> {
  const { fields } = settings;
  const options = suiteOptions(settings);
  const makeNamespace = await compileNamespace(
    settings.namespaceTemplate,
    fields.namespaceTemplateCompiler ?? options.compiler,
  );
  const link = new Link();
  let shared: string | undefined;
  const creation = link.defer(undefined, async (): Promise<Operation[]> => {
    const manifest = await makeNamespace(fields.namespace ?? "", rootContext(link, settings));
    shared = nameOf(manifest);
    return settings.hasCluster
      ? [{ type: "namespace", manifest, timeoutMs: namespaceCreationMs, onFailure: "stop" }]
      : [];
  });
  return {
    setup: fields.namespace ? [creation] : [],
    cleanup: {
      when: options.skipDelete ? "none" : settings.keepsFailures ? "success" : "all",
      timeoutMs: cleanupTimeoutOf(options),
      namespace: (fields.fastNamespaceDeletion ?? settings.isBare) ? "unawaited" : undefined,
    },
    findCases: () =>
      toEntries(
        findFolders().flatMap((folder) => testsIn(folder)),
        settings,
        () => shared,
        reader,
      ),
  };
}

function inShard<Item>(items: Item[], shard: Settings["shard"]): Item[] {
  if (!shard) return items;
  const { index, count } = shard;
  const length = items.length / count;
  return items.slice(Math.floor(length * index), index === count - 1 ? undefined : Math.floor(length * (index + 1)));
}

/** Gives a name that was given before a number, as Go's test runner does. */
function numberer(): (name: string) => string {
  const uses = new Map<string, number>();
  return (name) => {
    const before = uses.get(name) ?? 0;
    uses.set(name, before + 1);
    return before === 0 ? name : `${name}#${String(before).padStart(2, "0")}`;
  };
}

async function toEntries(
  all: FoundTest[],
  settings: Settings,
  sharedNamespace: () => string | undefined,
  { signal }: Reader,
): Promise<CaseEntry[]> {
  const { fields } = settings;
  const isSelected = parseSelector(settings.selector ?? "");
  const isNamed = await nameRule(fields.includeTestRegex, fields.excludeTestRegex);
  const selected = all.filter((found) => "error" in found || isSelected(found.test.fields.metadata?.labels ?? {}));
  const [asGoNames, inItsGroup] = [numberer(), numberer()];
  const own = inShard(selected, settings.shard);
  // More shards than tests is no mistake in the suite.
  const elsewhere = own.length === 0 ? "it is in another shard" : undefined;
  return (elsewhere ? selected : own).flatMap((found, i): CaseEntry[] => {
    const { name, directory } = found;
    // Group and name make a path that is this test's alone, however the run is chosen.
    const group = basename(directory) === name ? dirname(directory) : directory;
    const entry = (label: string) => ({
      name: label + inItsGroup(join(group, label)).slice(join(group, label).length),
      group,
      directory,
      namespace: { prefix: "chainsaw" },
    });
    if ("error" in found) return [{ ...entry(name), load: () => Promise.reject(found.error) }];
    const { test } = found;
    const { scenarios = [], skip, concurrent, namespace } = test.fields.spec;
    const labels = scenarios.map((scenario, s) => `${name}[${scenario.name || s + 1}]`);
    const matched = fields.fullName ? `${relative(".", resolve(directory)) || "."}[${name}]` : name;
    return (labels.length > 0 ? labels : [name]).flatMap((label, s): CaseEntry | [] => {
      const run = { test, directory, id: i + 1, scenarioId: labels.length > 0 ? s + 1 : 0, sharedNamespace };
      const named = entry(label);
      if (!isNamed(asGoNames(matched))) return [];
      return {
        ...named,
        namespace: { name: namespace || fields.namespace || undefined, prefix: "chainsaw" },
        skip: skip ? "the test says skip: true" : test.fields.spec.steps.length === 0 ? noSteps : elsewhere,
        isSerial: concurrent === false || undefined,
        load: (chosen, warn) => loadCase(run, chosen, settings, { warn, signal }),
      };
    });
  });
}
