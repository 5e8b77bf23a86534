// What is on disk about the clusters that are kept between runs: a private folder for each, in the user's state folder.

import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { getKey, getList, getString, isMap } from "../data/json.ts";
import { parseOrNull } from "../kube/errors.ts";
import type { ProcessIdentity } from "../process/identity.ts";
import { codeOf, reasonOf, UserError } from "../util/errors.ts";
import { runRemoval } from "./folder.ts";
import { removalOf } from "./node/ids.ts";
import { nodeFiles } from "./node/layout.ts";
import { privateServiceCIDR } from "./ranges.ts";

export interface KeptProcess extends ProcessIdentity {
  name: string;
}

export interface KeptRecord {
  description: string;
  /** Holds its data and logs. */
  folder: string;
  binDirectories: string[];
  serviceCIDR: string;
  /** Its node is real. */
  containers?: boolean;
  programs: KeptProcess[];
}

/** Raised only when an older release would misread cluster.json. One with simulated nodes is still written as 1. */
const keptFormat = 2;

export const defaultName = "default";

function clustersDirectory(): string {
  const chosen = process.env.XDG_STATE_HOME;
  return join(chosen && isAbsolute(chosen) ? chosen : join(homedir(), ".local/state"), "seatrial/clusters");
}

const isName = (name: string) => /^[a-z0-9][a-z0-9.-]{0,62}$/.test(name);

export class KeptState {
  readonly directory: string;
  /** The same path each time that the cluster is started. */
  readonly kubeconfig: string;
  readonly #recordFile: string;

  constructor(readonly name = defaultName) {
    if (!isName(name)) {
      throw new UserError(
        `${JSON.stringify(name)} cannot name a cluster: use up to 63 lower-case letters, digits, . and -`,
      );
    }
    this.directory = join(clustersDirectory(), name);
    this.kubeconfig = join(this.directory, "kubeconfig");
    this.#recordFile = join(this.directory, "cluster.json");
  }

  makeDirectory(): void {
    try {
      mkdirSync(this.directory, { recursive: true, mode: 0o700 });
      chmodSync(this.directory, 0o700);
    } catch (error) {
      throw new UserError(`cannot make ${this.directory}: ${reasonOf(error)}. XDG_STATE_HOME chooses another place.`);
    }
  }

  /** A truncated record counts as none, because the crash that truncated it also ended the processes. */
  read(): KeptRecord | undefined {
    let text: string;
    try {
      text = readFileSync(this.#recordFile, "utf8");
    } catch (error) {
      if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
      throw new UserError(`cannot read ${this.#recordFile}: ${reasonOf(error)}`);
    }
    const record = parseOrNull(text);
    const format = getKey(record, "format");
    if (typeof format === "number" && format > keptFormat) {
      throw new UserError(
        `a newer seatrial created this cluster, in format ${format}, and this one reads up to format ${keptFormat}; upgrade seatrial`,
        { file: this.#recordFile },
      );
    }
    const programs = getList(record, "programs");
    // Ids of 1 and below would signal far more than one program.
    const isValid = programs.every((one) => Number(getKey(one, "pid")) > 1 && getString(one, "birth") !== undefined);
    if (!isMap(record) || programs.length === 0 || !isValid) return undefined;
    return { serviceCIDR: privateServiceCIDR, ...record } as unknown as KeptRecord;
  }

  write(record: KeptRecord, kubeconfig: string): void {
    copyFileSync(kubeconfig, this.kubeconfig);
    writeFileSync(
      `${this.#recordFile}.new`,
      `${JSON.stringify({ format: record.containers ? keptFormat : 1, ...record }, null, 2)}\n`,
      {
        mode: 0o600,
      },
    );
    renameSync(`${this.#recordFile}.new`, this.#recordFile);
  }

  /** The folder itself stays, as others may be waiting for the lock in it. */
  async clear(): Promise<void> {
    for (const file of readdirSync(this.directory)) {
      if (!/^(seatrial-kept-|cluster\.json|kubeconfig$)/.test(file)) continue;
      const path = join(this.directory, file);
      if (existsSync(join(path, nodeFiles.root))) await runRemoval(removalOf(path));
      else rmSync(path, { recursive: true, force: true, maxRetries: 3 });
    }
  }
}
