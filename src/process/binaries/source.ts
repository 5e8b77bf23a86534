// What conda-forge, Debian and the makers' releases have in common.
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { isExecutable } from "../path.ts";
import { type BinaryName, binaryNames } from "./catalog.ts";

export interface FetchOptions {
  /** An empty folder. Each binary goes here under its own name; other files are thrown away. */
  into: string;
  /** A folder that the fetches of one install share, for package lists. */
  shared: string;
  onProgress?(text: string): void;
  signal?: AbortSignal;
}

/** One package or archive. */
export interface Offer {
  /** The same for every binary that it holds. */
  id: string;
  fetch(options: FetchOptions): Promise<void>;
}

/** The offer of a binary for a Kubernetes version. A text says why there is none, where that helps the user. */
export type Source = (name: BinaryName, version: string) => Offer | string | undefined;

/** Copies the binaries of an unpacked package, which may be links. */
export async function copyBinaries(root: string, folders: string[], into: string): Promise<void> {
  for (const name of binaryNames) {
    const file = folders.map((folder) => join(root, folder, name)).find(isExecutable);
    if (file) await copyFile(file, join(into, name));
  }
}
