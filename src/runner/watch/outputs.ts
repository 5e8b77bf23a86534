// Tells a person's saves from what a build, a controller or a case writes among the sources. No system says who wrote
// a file, so every change counts until a file has changed in several runs in a row, as no person's would.
import { extname } from "node:path";
import { isExecutable } from "../../process/path.ts";
import { type Change, isBinary } from "./tree.ts";

const code =
  /\.(go|mod|sum|[cm]?[jt]sx?|py|rs|java|kts?|scala|cs|rb|exs?|c|cc|cpp|h|sh|proto|rego|cue|jsonnet)$|\/Makefile$/;
const data = /\.(ya?ml|json|toml|xml|properties|gradle|tm?pl|gotmpl|j2)$/;

export const isCode = (file: string): boolean => code.test(file);

export class Outputs {
  /** Whether git tracks the file, the config names it, or a case reads it. */
  readonly #isKnownSource: (file: string) => boolean;
  /** In how many runs in a row each has changed. */
  readonly #streaks = new Map<string, number>();
  readonly #inThisRun = new Set<string>();
  readonly #created = new Set<string>();
  readonly #edited = new Set<string>();

  constructor(isKnownSource: (file: string) => boolean) {
    this.#isKnownSource = isKnownSource;
  }

  beginRun(): void {
    this.#inThisRun.clear();
  }

  /** After a run that built, started and ran everything: what that did not write is no output. */
  completeRun(): void {
    for (const key of this.#streaks.keys()) if (!this.#inThisRun.has(key)) this.#streaks.delete(key);
  }

  /** Of the changes made while something was being built or tested, those that may be a person's. */
  whileBusy(changes: Change[]): Change[] {
    for (const { file, isNew } of changes) {
      if (isNew) this.#created.add(file);
      const key = this.#keyOf(file);
      if (!this.#inThisRun.has(key)) this.#streaks.set(key, (this.#streaks.get(key) ?? 0) + 1);
      this.#inThisRun.add(key);
    }
    return changes.filter(({ file }) => !this.#isOutput(file));
  }

  /** The same for changes made in between, when only a controller or a background command runs. */
  whileIdle(changes: Change[]): Change[] {
    for (const { file } of changes) if (this.#isSource(file)) this.#edited.add(file);
    return changes.filter(({ file }) => !this.#isOutput(file));
  }

  /** Whether it is worth cutting a run short for. Others, such as logs, wait for its end. */
  isLikelySave({ file }: Change): boolean {
    return this.#runsToTell(file) > 2;
  }

  #isSource(file: string): boolean {
    return isCode(file) || this.#isKnownSource(file);
  }

  #isOutput(file: string): boolean {
    return !this.#edited.has(file) && (this.#streaks.get(this.#keyOf(file)) ?? 0) >= this.#runsToTell(file);
  }

  #runsToTell(file: string): number {
    if (this.#isSource(file)) return 5;
    if (isExecutable(file) && isBinary(file)) return 1;
    return data.test(file) ? 3 : 2;
  }

  /** An output may get a new name each time, with a date or a hash in it. */
  #keyOf(file: string): string {
    return this.#created.has(file) ? `*${extname(file).replace(/\d+/g, "")}` : file;
  }
}
