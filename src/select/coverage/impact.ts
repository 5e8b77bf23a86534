// What per-case coverage says of a change. A case is ruled out only if neither the change, nor anything else that has
// changed since its coverage was recorded, can reach it: otherwise its coverage may no longer be true.
import type { CaseCoverage, RecordedCase } from "../../history/coverage.ts";
import type { Repository } from "../../history/git.ts";
import type { ChangedFile } from "../../history/model.ts";
import { getOrInsert } from "../../util/collections.ts";
import { listSome } from "../../util/words.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { type CaseFacts, isEditedBy } from "../operators.ts";
import { folderOf, isWithin } from "../paths.ts";
import { CodeEffects, type Edit } from "./code.ts";
import { doubtful, dropPrecautions, type Effect, latestRecordings, type Recording } from "./effects.ts";
import { likelihoods } from "./likelihood.ts";
import { manifestEffects } from "./manifests.ts";
import { isGoSource, Sources } from "./sources.ts";

export interface CaseImpact {
  /** For each changed file that coverage knows of, why the case must run for it, or `false` if it need not. */
  files: Map<string, string | false>;
  /** Why its coverage cannot rule it out. */
  staleness?: string;
  /** Added to its score. Only the differences between cases matter. */
  lift: number;
  /** For the largest part of that. */
  reason?: string;
}

export interface Impact {
  /** By id. A case with no recorded coverage is missing. */
  cases: Map<string, CaseImpact>;
  notes: string[];
}

/** The commit that the change starts from. */
export type Base = { repository: Repository; commit: string };

const bearsOnAll = "it bears on every case";
const lifts = { ruledOut: -4, inDoubt: 0 };

export async function impactOf(
  coverage: readonly CaseCoverage[],
  facts: readonly CaseFacts[],
  change: readonly ChangedFile[],
  checkout: Checkout,
  base?: Base,
): Promise<Impact> {
  const sources = new Sources(checkout);
  const factsById = new Map(facts.map((one) => [one.id, one]));
  const edits = new Map<string, Promise<Edit | undefined>>();
  const editOf = (path: string) => getOrInsert(edits, path, async () => base?.repository.edit(base.commit, path));
  const cases = new Map<string, CaseImpact>();
  const notes = new Set<string>();
  const stale = new Set<string>();

  const judged: { recording: Recording; byFile: Map<string, Effect[]>; effects: Effect[]; drift: Effect[] }[] = [];
  for (const recording of latestRecordings(coverage)) {
    if (!recording.cases.some(({ id }) => factsById.has(id))) continue;
    const judge = new Judge(recording, sources);
    const byFile = new Map<string, Effect[]>();
    for (const { path } of change) {
      const isOfCase = facts.some(({ directory }) => isWithin(path, directory));
      const effects = await judge.ofChange(path, editOf, isOfCase);
      if (effects) byFile.set(path, effects);
    }
    const effects = [...byFile.values()].flat();
    judged.push({ recording, byFile, effects, drift: effects.length > 0 ? judge.sinceRecording() : [] });
  }

  dropPrecautions(judged.flatMap(({ effects, drift }) => [...effects, ...drift]));
  const likely = likelihoods(judged, sources);
  for (const { recording, byFile, effects, drift } of judged) {
    for (const { what, doubt } of effects) if (doubt) notes.add(`coverage rules out no case for ${what}: ${doubt}`);

    for (const recorded of recording.cases) {
      const now = factsById.get(recorded.id);
      if (!now) continue;
      const files = new Map([...byFile].map(([path, own]) => [path, reasonAmong(own, recorded) ?? false] as const));
      const isPicked = [...files.values()].some(Boolean) || isEditedBy(now, change);
      const drifted = () =>
        drift.find(({ reasons, doubt }) => doubt || reasons.has(recorded))?.what ??
        (sources.digestOfCase(now) === recorded.digest ? undefined : "its own files");
      const since = effects.length > 0 && !isPicked ? drifted() : undefined;
      if (since) stale.add(since === "its own files" ? now.directory : since);
      const staleness = since && `its coverage is stale: ${since} changed since it was recorded`;
      const isRuledOut = effects.length > 0 && !isPicked && !since;
      const {
        lift = isRuledOut ? lifts.ruledOut : lifts.inDoubt,
        reason = [...files.values()].find(Boolean) || staleness,
      } = likely.get(recorded) ?? {};
      cases.set(recorded.id, { files, staleness, lift, reason: isRuledOut ? "it does not reach the change" : reason });
    }
  }

  const missing = facts.filter(({ id }) => !cases.has(id)).map(({ id }) => id);
  const shown = [...notes].slice(0, 3);
  if (notes.size > shown.length) shown.push(`nor does it for ${notes.size - shown.length} more parts of the change`);
  if (stale.size > 0)
    shown.push(
      `coverage is stale, so more cases count as affected: ${listSome([...stale], 3)} changed since; record it again with --coverage=per-case`,
    );
  if (missing.length > 0)
    shown.push(
      `no coverage is recorded for ${listSome(missing, 3)}, so it cannot rule ${missing.length > 1 ? "them" : "it"} out`,
    );
  return { cases, notes: shown };
}

function reasonAmong(effects: Effect[], recorded: RecordedCase): string | undefined {
  const known = effects.find(({ reasons }) => reasons.has(recorded));
  if (known) return known.reasons.get(recorded);
  const { what, doubt } = effects.find((one) => one.doubt) ?? {};
  return doubt && `${what} changed, and ${doubt}`;
}

class Judge {
  readonly #code: CodeEffects;
  /** Those of the packages that the controllers are built from. */
  readonly #folders: Set<string>;
  readonly #recorded: Set<string>;
  readonly #embedded: string[];
  #shared?: [program: string, folders: Set<string>][];

  constructor(
    private readonly recording: Recording,
    private readonly sources: Sources,
  ) {
    this.#code = new CodeEffects(recording, sources);
    this.#folders = new Set([...recording.places.keys()].map(folderOf));
    this.#recorded = new Set(recording.data.files.map(({ path }) => path));
    this.#embedded = sources.goFilesIn(sources.withImports(this.#folders)).flatMap((path) => sources.embeddedBy(path));
  }

  /** Gives nothing for a file that coverage does not know of. */
  async ofChange(
    path: string,
    editOf: (path: string) => Promise<Edit | undefined>,
    isOfCase: boolean,
  ): Promise<Effect[] | undefined> {
    if (path.endsWith(".go") && this.#folders.has(folderOf(path))) {
      if (!isGoSource(path)) return [];
      const effects = this.#code.ofChange(path, await editOf(path));
      const other = effects.length > 0 && this.#otherProgramWith(path);
      return other ? [...effects, doubtful(path, `it is also built into ${other}, which was not measured`)] : effects;
    }
    if (this.#isEmbedded(path)) return [doubtful(path, "a controller embeds it")];
    const isInput = this.#recorded.has(path.replace(/(^|\/)go\.sum$/, "$1go.mod"));
    if (isOfCase && !isInput) return [];
    const effects =
      /\.(ya?ml|json)$/.test(path) &&
      manifestEffects(this.recording, path, (await editOf(path))?.before, this.sources.text(path));
    return effects || (isInput ? [doubtful(path, bearsOnAll)] : undefined);
  }

  sinceRecording(): Effect[] {
    const { recording, sources } = this;
    const changed = recording.data.files
      .filter(({ path, digest }) => sources.digest(path) !== digest)
      .map(({ path }) => path);
    const embedded = sources.checkout.paths().filter((path) => !path.endsWith(".go") && this.#isEmbedded(path));
    const added = [...sources.goFilesIn(this.#folders), ...embedded].filter((path) => !this.#recorded.has(path));
    return [...changed, ...added].flatMap((path) =>
      isGoSource(path)
        ? this.#code.sinceRecording(path)
        : (manifestEffects(recording, path, undefined, sources.text(path)) ?? doubtful(path, bearsOnAll)),
    );
  }

  #isEmbedded(path: string): boolean {
    return this.#embedded.some((one) => isWithin(path, one));
  }

  /** A case may run it as a command or in a pod, or it may be a controller that was not built with -cover. */
  #otherProgramWith(path: string): string | undefined {
    const { sources } = this;
    this.#shared ??= sources.checkout
      .paths()
      .filter(
        (one) => isGoSource(one) && !this.#folders.has(folderOf(one)) && /^package main\b/m.test(sources.text(one)),
      )
      .map((main) => [main, sources.withImports([folderOf(main)])]);
    return this.#shared.find(([, folders]) => folders.has(folderOf(path)))?.[0];
  }
}
