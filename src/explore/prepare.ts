// Starts the cluster and the controllers, and finds what there is to run on them.

import { existsSync } from "node:fs";
import type { ExploreConfig } from "../config/explore.ts";
import type { JsonMap } from "../data/json.ts";
import { formatObject, formatQuery, groupOf, kindOf, queryFor } from "../data/objects.ts";
import { locator } from "../data/positions.ts";
import type { Controller } from "../plan/controllers.ts";
import type { CaseEntry } from "../plan/plan.ts";
import type { Watch } from "../proxy/traffic.ts";
import { prepareRun } from "../runner/run.ts";
import { mayWriteCases } from "../runner/selection/selection.ts";
import type { Session } from "../runner/session.ts";
import { now } from "../util/clock.ts";
import type { Warn } from "../util/errors.ts";
import { UserError } from "../util/errors.ts";
import { sharedController, sleep } from "../util/time.ts";
import { Planner } from "./plan/planner.ts";
import type { Sample } from "./plan/samples.ts";
import { readSampleFiles, toSamples, usualSamples } from "./plan/samples.ts";
import type { Workload } from "./plan/workloads.ts";
import { Workloads } from "./plan/workloads.ts";
import { Pace } from "./run/pace.ts";
import { WorkloadRunner } from "./run/runner.ts";
import { Tracker } from "./run/tracker.ts";
import { namespaceToken } from "./state/fields.ts";
import type { ObjectState, StepOutcome } from "./state/outcome.ts";

export interface Prepared {
  runner: WorkloadRunner;
  workloads: Workloads;
  planner: Planner;
  pace: Pace;
  controllers: Controller[];
}

const defaultPatienceMs = 35_000;
// Unless it says that it is ready, the first run of a sample waits this long, for the operator may go on by a timer.
const probeMs = 12_000;
// A longer silence in that run was such a timer.
const timerGapMs = 4000;

export async function prepare(
  session: Session,
  config: ExploreConfig,
  hooks: { runner?: WorkloadRunner },
): Promise<Prepared> {
  const { explore, sources } = config;
  const { signal, warn } = session;
  const at = locator(explore.positions);
  const isNamed = explore.samples !== undefined;
  const files = readSampleFiles(
    explore.samples ?? [usualSamples].filter((path) => existsSync(path)),
    at("explore", "samples"),
  );
  let findCases = async (): Promise<CaseEntry[]> => [];
  const prepared = await prepareRun(session, {
    async prepare(suite) {
      if (explore.usesCases) findCases = () => suite.findCases();
      if (!mayWriteCases(suite) && files.length === 0 && (await findCases()).length === 0) throw nothingToRun();
      return { find: findCases, arrange: findCases };
    },
  });
  const startedAt = now();
  await prepared.start();
  const { engine, operators, cluster, controllers } = prepared;
  if (!operators) throw new Error("explore has no controllers");
  const { client } = cluster.clusters.own;

  const crds = (await client.list({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" }, signal))
    .objects;
  const samples = toSamples(files, crds, (message, source) => {
    if (isNamed) throw new UserError(message, source);
    warn(`this sample is left out: ${message}`, source);
  });
  for (const { companions } of samples) for (const object of companions) session.secrets.learnFrom(object);
  const { cases, examples } = await usableCases(await findCases(), warn);
  if (samples.length + cases.size === 0) throw nothingToRun();

  const tracker = new Tracker(client, sharedSignal(session));
  await tracker.start(samples.map(({ resource }) => queryFor(resource)));
  const pace = new Pace(explore.patienceMs ?? defaultPatienceMs);
  const runner = new WorkloadRunner({
    session,
    client,
    engine,
    operators,
    tracker,
    pace,
    parallel: explore.parallel,
    startMs: now() - startedAt,
  });
  hooks.runner = runner;
  session.defer(() => runner.idle());

  const served = await client.discovery.allResources(signal);
  const watchesOf = (controller: string | undefined, kind: string) =>
    session.activities
      .filter(({ title }) => (controller ?? title) === title)
      .flatMap(({ watches }) => [...watches.values()])
      .filter(({ group, resource }) =>
        served.some((one) => one.kind === kind && one.plural === resource && groupOf(one.apiVersion) === group),
      );
  const workloads = new Workloads(samples, cases);
  const fixed = sources.flatMap((source) => (source.type === "kuttl" && source.fields.namespace) || [])[0];
  for (const sample of samples.filter(
    (one) => samples.find(({ resource }) => resource.kind === one.resource.kind) === one,
  )) {
    const place = await placeOf(sample, {
      runner,
      workloads,
      pace,
      fixed,
      watches: () => watchesOf(undefined, kindOf(sample.resource)),
      signal,
    });
    for (const { name, resource } of samples)
      if (resource.kind === sample.resource.kind) workloads.places.set(name, place);
  }
  const isWatched = (controller: string, kind: string) => watchesOf(controller, kind).length > 0;
  const planner = new Planner({ workloads, activities: session.activities, examples, seed: explore.seed, isWatched });
  return { runner, workloads, planner, pace, controllers };
}

const nothingToRun = () =>
  new UserError(`there is nothing to explore: pass --sample FILE, or put a custom resource in ${usualSamples}`);

/** Aborts at the teardown too. */
function sharedSignal(session: Session): AbortSignal {
  const stopping = sharedController();
  session.defer(() => stopping.abort());
  return stopping.signal;
}

async function usableCases(entries: CaseEntry[], warn: Warn) {
  const cases = new Map<string, CaseEntry>();
  const examples: JsonMap[] = [];
  for (const entry of entries.filter(({ skip, group }) => !skip && !group.startsWith("builtin:"))) {
    // One that does not load stays, to be counted as not tested.
    const plan = await entry.load("default", () => {}).catch(() => undefined);
    examples.push(
      ...(plan?.objects ?? []).flatMap(({ use, value, mayBeRefused }) =>
        use === "write" && !mayBeRefused ? [value] : [],
      ),
    );
    if (plan?.steps.some(({ faults }) => faults?.length))
      warn("a case with faults of its own is left out", { file: entry.directory }, { folded: true });
    else cases.set(cases.has(entry.name) ? `${entry.group}/${entry.name}` : entry.name, entry);
  }
  return { cases, examples };
}

interface Probe extends Pick<Prepared, "runner" | "workloads" | "pace"> {
  /** The suite's one namespace, if it has one. */
  fixed?: string;
  watches(): Watch[];
  signal: AbortSignal;
}

/** Runs the sample once, by itself, to learn whether its runs can share the cluster. */
async function placeOf(
  sample: Sample,
  { runner, workloads, pace, fixed, watches, signal }: Probe,
): Promise<Pick<Workload, "namespace" | "isAlone">> {
  // A controller may be ready before its watches are.
  for (const end = now() + 10_000; watches().length === 0 && now() < end; ) await sleep(50, signal);
  const isEverywhere =
    sample.isClusterScoped || watches().length === 0 || watches().some(({ namespace }) => !namespace);
  const namespace = fixed ?? (isEverywhere ? undefined : watches()[0]?.namespace);
  const workload = { ...workloads.of({ type: "create", sample: sample.name }), namespace, isAlone: true };
  const isExpected = (_step: number, { snapshot }: StepOutcome) =>
    saysReady(snapshot.get(formatObject(sample.resource))) || undefined;
  const [step] = (await runner.run(workload, { quietMs: Math.min(probeMs, pace.patienceMs), isExpected })).steps;
  const gapMs = step?.longestGapMs ?? 0;
  if (gapMs > timerGapMs) pace.noteTimer(gapMs);
  else pace.noteGap(gapMs);
  const isShared = ({ query, isClusterScoped }: ObjectState) =>
    (isClusterScoped || query.namespace) && !formatQuery(query).includes(namespaceToken);
  return {
    namespace,
    isAlone: namespace !== undefined || sample.isClusterScoped || [...(step?.snapshot.values() ?? [])].some(isShared),
  };
}

const saysReady = (resource?: ObjectState) =>
  [...(resource?.fields ?? [])].some(
    ([path, { value }]) => /^status\.conditions\[\w*(Ready|Available)\]\.status$/.test(path) && value === "True",
  );
