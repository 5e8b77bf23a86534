import type { ProgramName } from "./catalog.ts";

/** What a source of programs is asked for. */
export interface Order {
  names: ProgramName[];
  /** Of Kubernetes: `1.34` or `1.34.3`. */
  version: string;
  /** An empty folder. Each program goes here under its own name; all else in it is thrown away. */
  into: string;
  onProgress?(text: string): void;
  signal?: AbortSignal;
}
