// Which cases a change to Go source can affect. A case that never enters a function cannot notice a change to it.
// Anything else is followed by its name to the functions that use it, and what cannot be followed is in doubt.
import type { RecordedDeclaration } from "../../history/coverage.ts";
import type { Hunk } from "../../history/git.ts";
import { append } from "../../util/collections.ts";
import { folderOf } from "../paths.ts";
import { doubtful, type Effect, type Place, type Recording } from "./effects.ts";
import { type Declaration, declarationsIn } from "./go-source.ts";
import type { Sources } from "./sources.ts";

/** A file before the change, and where the change is. */
export interface Edit {
  before: string;
  hunks: Hunk[];
}

interface Use {
  path: string;
  declaration: Declaration;
}

const isExported = (name: string) => /^\p{Lu}/u.test(name);
const isImport = ({ key }: { key: string }) => key.startsWith("import ");
const titleOf = (key: string, path: string) =>
  key.startsWith("header") ? `the directives or markers of ${path}` : `${key.replace(/ #\d+$/, "")} in ${path}`;

export class CodeEffects {
  #uses?: Map<string, Use[]>;

  constructor(
    private readonly recording: Recording,
    private readonly sources: Sources,
  ) {}

  /** Without an edit, any part of the file may have changed. */
  ofChange(path: string, edit?: Edit): Effect[] {
    if (edit) return this.#compare(path, declarationsIn(edit.before), edit);
    const now = this.sources.declarations(path).filter(({ kind }) => kind !== "import" && kind !== "header");
    const changed = now.map((one) => this.#effectOf(path, one.key, one, false));
    return [...changed, ...this.sinceRecording(path)];
  }

  sinceRecording(path: string): Effect[] {
    return this.#compare(path, [...(this.recording.places.get(path)?.values() ?? [])]);
  }

  #compare(path: string, before: (RecordedDeclaration | Declaration)[], edit?: Edit): Effect[] {
    const old = new Map(before.map((one) => [one.key, one]));
    const now = new Map(this.sources.declarations(path).map((one) => [one.key, one]));
    const keys = [...new Set([...old.keys(), ...now.keys()])].filter(
      (key) => old.get(key)?.digest !== now.get(key)?.digest,
    );
    const effects = keys
      .filter((key) => !isImport({ key }))
      .flatMap((key) => {
        const [was, is] = [old.get(key), now.get(key)];
        // A file that comes or goes has a package clause, which changes nothing.
        if (key.startsWith("header") && (old.size < 2 || now.size < 2) && !hasDirectives(is, was)) return [];
        const effect = this.#effectOf(path, key, is, !was);
        if (edit && effect.near) this.#locate(effect.near, path, was as Declaration | undefined, is, edit);
        return effect;
      });
    const imports = keys.filter((key) => isImport({ key }));
    const what = `the imports of ${path}`;
    if (imports.some((key) => /^import [_.] /.test(key))) effects.push(doubtful(what, "they run code at the start"));
    // A name may now stand for another package. An import that only comes or goes has users that changed too.
    else if (imports.some((key) => old.has(key)) && imports.some((key) => now.has(key))) {
      const unchanged = [...now.values()].filter(
        (one) => !isImport(one) && one.kind !== "header" && !keys.includes(one.key),
      );
      const added = imports
        .filter((key) => now.has(key))
        .join()
        .toLowerCase();
      const mayUse = ({ tokens }: Declaration) =>
        tokens.some((name, i) => tokens[i + 1] === "." && name.length > 1 && added.includes(name.toLowerCase()));
      for (const one of unchanged.filter(mayUse)) effects.push(this.#effectOf(path, one.key, one, false));
    }
    return effects;
  }

  /** `now` is missing for what was removed. */
  #effectOf(path: string, key: string, now: Declaration | undefined, isNew: boolean): Effect {
    const { recording } = this;
    const what = titleOf(key, path);
    const near = {
      changed: [] as number[],
      around: [] as number[],
      changedText: "",
      aroundText: now?.tokens.join(" ") ?? "",
    };
    const effect: Effect = { what, reasons: new Map(), near };
    const seen = new Set<string>();
    const [, kind = "", title = ""] = /^(\w+) (.*?)(?: #\d+)?$/.exec(key) ?? [];
    const gone = {
      key,
      kind: title.includes(".") ? "method" : kind,
      names: title.split(".").at(-1)?.split(", ") ?? [],
      tokens: [],
    };
    const queue: { path: string; declaration: Pick<Declaration, "key" | "names" | "tokens"> & { kind: string } }[] = [
      { path, declaration: now ?? gone },
    ];
    for (const [i, use] of queue.entries()) {
      const { key, kind, names } = use.declaration;
      const title = titleOf(key, use.path);
      const place = recording.places.get(use.path)?.get(key);
      const doubt = this.#doubtAbout(use.declaration, place, i === 0 && (isNew || !now), i === 0 && isNew);
      if (doubt) effect.doubt ??= i === 0 ? doubt : `${title} uses it, and ${doubt}`;
      if (place?.blocks) {
        for (const block of place.numbers) near.around.push(block);
        for (const one of recording.casesReaching(place.numbers))
          if (!effect.reasons.has(one))
            effect.reasons.set(one, `it reaches ${i === 0 ? what : `${title}, which uses ${what}`}`);
        // Where a function comes or goes, its name may have meant something else, or may now.
        if (i > 0 || (now && !isNew)) continue;
      }
      if (kind === "header") continue;
      for (const user of this.#usersOf(names, use.path)) {
        const id = `${user.path} ${user.declaration.key}`;
        if (!seen.has(id) && seen.add(id)) queue.push(user);
      }
    }
    if (effect.doubt || effect.reasons.size > 0) return effect;
    // Code that waits for a timer, a failure or another case may run in a later run though it did not in that one.
    effect.isUnmet = true;
    const neighbours = recording.blocksIn((other) => folderOf(other) === folderOf(path));
    for (const one of recording.casesReaching(neighbours))
      effect.reasons.set(one, `no case reached ${what}, and it reaches that package`);
    if (effect.reasons.size === 0 || recording.reaches(recording.data.idle, neighbours))
      effect.doubt = "no case reached it";
    return effect;
  }

  #doubtAbout(
    { kind, names, tokens }: Pick<Declaration, "names" | "tokens"> & { kind: string },
    place: Place | undefined,
    comesOrGoes: boolean,
    isNew: boolean,
  ): string | undefined {
    if (kind === "header") return "coverage does not see those";
    if (kind === "type") return isNew ? undefined : "a type is used in ways that coverage does not see";
    if (kind === "var")
      return tokens.includes("(") || tokens.length === 0 ? "its value is computed at the start" : undefined;
    if (kind === "const") return undefined;
    if (kind === "method" && (comesOrGoes || !place) && isExported(names[0] ?? ""))
      return "a method may be called through an interface";
    if (!place) return names[0] === "init" || names[0] === "main" ? "it runs at the start" : undefined;
    if (!place.blocks) return "it was not measured";
    return this.recording.reaches(this.recording.data.idle, place.numbers) ? "it runs even with no case" : undefined;
  }

  #usersOf(names: string[], path: string): Use[] {
    if (!this.#uses) {
      this.#uses = new Map();
      const folders = new Set([...this.recording.places.keys()].map(folderOf));
      for (const file of this.sources.goFilesIn(folders)) {
        for (const declaration of this.sources.declarations(file)) {
          if (declaration.kind === "header" || declaration.kind === "import") continue;
          for (const name of new Set(declaration.tokens)) append(this.#uses, name, { path: file, declaration });
        }
      }
    }
    const folder = folderOf(path);
    return names.flatMap((name) =>
      (name === "_" ? [] : (this.#uses?.get(name) ?? [])).filter(
        (use) =>
          folderOf(use.path) === folder ||
          (isExported(name) && this.sources.withImports([folderOf(use.path)]).has(folder)),
      ),
    );
  }

  /** Blocks are known by their lines in the version that was recorded, which may be either. */
  #locate(
    near: NonNullable<Effect["near"]>,
    path: string,
    was: Declaration | undefined,
    is: Declaration | undefined,
    edit: Edit,
  ) {
    const place = this.recording.places.get(path)?.get((is ?? was)?.key ?? "");
    const sides = [
      { side: "before" as const, declaration: was, text: edit.before },
      { side: "after" as const, declaration: is, text: this.sources.text(path) },
    ];
    for (const { side, declaration, text } of sides) {
      if (!declaration) continue;
      const lines = text.split("\n");
      for (const { line, count } of edit.hunks.map((hunk) => hunk[side])) {
        // With no lines on this side, the change is between `line` and the next.
        const [first, last] = [
          Math.max(line, declaration.line),
          Math.min(line + Math.max(count - 1, 0), declaration.endLine),
        ];
        if (first > last) continue;
        if (count > 0) near.changedText += `${lines.slice(first - 1, last).join("\n")}\n`;
        if (place?.digest !== declaration.digest) continue;
        for (const [i, [from = 0, to = 0]] of (place.blocks ?? []).entries())
          if (declaration.line + from <= last && first <= declaration.line + to)
            near.changed.push(place.numbers[i] as number);
      }
    }
  }
}

function hasDirectives(...headers: (RecordedDeclaration | Declaration | undefined)[]): boolean {
  return headers.some((one) => one && "tokens" in one && one.tokens.some((token) => token.startsWith("//")));
}
