// Keeps a run's journal. A journal that cannot be written costs a warning, and never the run.

import { closeSync, mkdirSync, openSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { namespaceQuery, type Query, uidOf } from "../../data/objects.ts";
import { retry } from "../../kube/retry.ts";
import { birthOf, thisHost } from "../../process/identity.ts";
import { reasonOf, type Warn } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import type { Cluster } from "../clusters.ts";
import { journalFormat, journalName, journalsDirectory, type Line } from "./format.ts";
import { JournalState, journalFiles } from "./read.ts";

/** One object, from before it is asked for. */
export interface Entry {
  created(uid: string | undefined): void;
  /** It is meant to outlast the run. */
  keep(): void;
  /** It was never created, or the server has taken its deletion. */
  gone(): void;
}

const unrecorded: Entry = { created() {}, keep() {}, gone() {} };

const keptJournals = 20;
const identityMs = 30_000;

/** Returns undefined if this user may not read it. */
export async function identityOf({ client }: Pick<Cluster, "client">): Promise<string | undefined> {
  const query = namespaceQuery("kube-system");
  return uidOf((await retry(identityMs, undefined, (signal) => client.peek(query, signal))) ?? {});
}

export class Journal {
  readonly #directory = resolve(journalsDirectory);
  readonly #contents = new JournalState();
  readonly #clusters = new Map<Cluster, number>();
  #entries = 0;
  #file: number | undefined;
  #state: "unopened" | "open" | "broken" | "closed" = "unopened";

  /** `ephemeralServer` is the address of a cluster that ends with the run, where nothing can be left. */
  constructor(
    private readonly runId: string,
    private readonly warn: Warn,
    private readonly ephemeralServer?: string,
  ) {}

  creating(
    cluster: Cluster,
    { apiVersion, kind, namespace, name = "" }: Query,
    { kept, drains }: { kept?: boolean; drains?: boolean },
  ): Entry {
    if (cluster.server === this.ephemeralServer) return unrecorded;
    const entry = this.#entries++;
    const at = cluster.client.connection.serverTime();
    const object = { cluster: this.#numberOf(cluster), apiVersion, kind, namespace, name };
    this.#write({ type: "creating", entry, ...object, at, kept: kept || undefined, drains: drains || undefined });
    return {
      created: (uid) => this.#write({ type: "created", entry, uid }),
      keep: () => this.#write({ type: "kept", entry }),
      gone: () => this.#write({ type: "gone", entry }),
    };
  }

  /** Removes the file, unless something is left. */
  close(): void {
    const left = this.#contents.left();
    const unintended = left.filter(({ kept }) => !kept).length;
    if (this.#state === "open") this.#write({ type: "ended" });
    if (this.#state === "open" && unintended > 0) {
      this.warn(`${count(unintended, "object")} of this run may be left in the cluster; "seatrial clean" removes them`);
    }
    this.#state = "closed";
    if (this.#file === undefined) return;
    const path = join(this.#directory, journalName(this.runId));
    try {
      closeSync(this.#file);
      if (left.length === 0) rmSync(path, { force: true });
      else if (unintended === 0) this.#archive(path);
    } catch (error) {
      this.warn(`cannot put away the journal ${path}: ${reasonOf(error)}`);
    }
  }

  #archive(path: string): void {
    renameSync(path, join(this.#directory, journalName(this.runId, true)));
    const archived = journalFiles(this.#directory)
      .filter(({ isAllKept }) => isAllKept)
      .map(({ file }) => ({ file, at: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
    for (const { file } of archived.sort((a, b) => b.at - a.at).slice(keptJournals)) rmSync(file, { force: true });
  }

  #numberOf(cluster: Cluster): number {
    const known = this.#clusters.get(cluster);
    if (known !== undefined) return known;
    const number = this.#clusters.size;
    this.#clusters.set(cluster, number);
    this.#write({ type: "cluster", cluster: number, server: cluster.server, ...cluster.origin });
    // No write waits for this. Without it the cluster is known by its address.
    identityOf(cluster).then(
      (uid) => uid && this.#write({ type: "identity", cluster: number, uid }),
      () => {},
    );
    return number;
  }

  // No fsync: what is written outlives the process, and only a crash of the machine can lose it.
  #write(line: Line): void {
    this.#contents.apply(line);
    if (this.#state === "broken" || this.#state === "closed") return;
    try {
      writeFileSync(this.#file ?? this.#open(), `${JSON.stringify(line)}\n`);
    } catch (error) {
      this.#state = "broken";
      const loss = `if this run is killed, "seatrial clean" will not find all that it left`;
      this.warn(`cannot write a journal in ${journalsDirectory}: ${reasonOf(error)}; ${loss}`);
    }
  }

  #open(): number {
    mkdirSync(this.#directory, { recursive: true });
    writeFileSync(join(this.#directory, ".gitignore"), "*\n");
    this.#file = openSync(join(this.#directory, journalName(this.runId)), "a");
    this.#state = "open";
    const owner = { pid: process.pid, birth: birthOf(process.pid) ?? "", host: thisHost() };
    this.#write({ type: "run", format: journalFormat, id: this.runId, startedAt: Date.now(), ...owner });
    return this.#file;
  }
}
