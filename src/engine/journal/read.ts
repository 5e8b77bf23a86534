// Reads which objects a run left behind, and whether that run may still delete them itself.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getKey, getString, type Json } from "../../data/json.ts";
import { parseOrNull } from "../../kube/errors.ts";
import { isAlive, thisHost } from "../../process/identity.ts";
import { attempt, codeOf, reasonOf, UserError } from "../../util/errors.ts";
import { type ClusterLine, type CreatingLine, journalFormat, type Line, type RunLine } from "./format.ts";

export interface KnownCluster extends ClusterLine {
  identity?: string;
}

/** Without a UID, the server had not answered. */
export interface Leftover extends CreatingLine {
  uid?: string;
}

export const isNamespace = ({ apiVersion, kind }: Leftover) =>
  apiVersion === "v1" && kind.toLowerCase() === "namespace";

/** The state after all of a journal's lines are applied. */
export class JournalState {
  run: RunLine | undefined;
  readonly clusters = new Map<number, KnownCluster>();
  readonly #entries = new Map<number, Leftover>();
  #hasEnded = false;

  apply(line: Line): void {
    if (line.type === "run") this.run = line;
    else if (line.type === "ended") this.#hasEnded = true;
    else if (line.type === "cluster") this.clusters.set(line.cluster, { ...line });
    else if (line.type === "identity") Object.assign(this.clusters.get(line.cluster) ?? {}, { identity: line.uid });
    else if (line.type === "creating") this.#entries.set(line.entry, { ...line });
    else if (line.type === "created") Object.assign(this.#entries.get(line.entry) ?? {}, { uid: line.uid });
    else if (line.type === "kept") Object.assign(this.#entries.get(line.entry) ?? {}, { kept: true });
    else if (line.type === "gone") this.#remove(line.entry);
  }

  /** Oldest first. */
  left(): Leftover[] {
    return [...this.#entries.values()];
  }

  /** The processes of another machine or container cannot be seen from here. */
  get life(): "over" | "going" | "unknown" {
    if (this.#hasEnded || !this.run) return "over";
    if (this.run.host !== thisHost() || !this.run.birth) return "unknown";
    return isAlive(this.run) ? "going" : "over";
  }

  #remove(entry: number): void {
    const gone = this.#entries.get(entry);
    this.#entries.delete(entry);
    if (!gone?.uid || !isNamespace(gone)) return;
    for (const inner of this.#entries.values()) {
      if (inner.cluster === gone.cluster && inner.namespace === gone.name) this.#entries.delete(inner.entry);
    }
  }
}

export function journalFiles(directory: string): { file: string; id: string; isAllKept: boolean }[] {
  // A folder that cannot be read cannot have been written either.
  return (attempt(() => readdirSync(directory)) ?? []).flatMap((name) => {
    const [, id, kept] = /^(\w+)(\.kept)?\.jsonl$/.exec(name) ?? [];
    return id ? { file: join(directory, name), id, isAllKept: kept !== undefined } : [];
  });
}

const fields: Record<string, Record<string, "string" | "number">> = {
  run: { format: "number", id: "string", startedAt: "number", pid: "number", birth: "string", host: "string" },
  cluster: { cluster: "number", server: "string" },
  identity: { cluster: "number", uid: "string" },
  creating: { entry: "number", cluster: "number", apiVersion: "string", kind: "string", name: "string", at: "number" },
  created: { entry: "number" },
  kept: { entry: "number" },
  gone: { entry: "number" },
};

function isLine(value: Json): boolean {
  const type = getString(value, "type");
  return !!type && Object.entries(fields[type] ?? {}).every(([key, kind]) => typeof getKey(value, key) === kind);
}

/** Returns undefined if the file has gone, as it does when its run ends. */
export function readJournal(file: string): JournalState | undefined {
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new UserError(`cannot read this journal: ${reasonOf(error)}`, { file });
  }
  const journal = new JournalState();
  // What follows the last line break was cut short, so its request was never sent.
  for (const [i, written] of text.split("\n").slice(0, -1).entries()) {
    const source = { file, line: i + 1 };
    const line = parseOrNull(written);
    const format = i === 0 ? Number(getKey(line, "format")) : 0;
    if (format > journalFormat) {
      throw new UserError(
        `this journal is in format ${format}, and we read up to ${journalFormat}; upgrade seatrial`,
        source,
      );
    }
    if (!isLine(line) || (i === 0) !== (getString(line, "type") === "run")) {
      throw new UserError("this line is no part of a journal", source);
    }
    journal.apply(line as unknown as Line);
  }
  return journal;
}
