// Our side of the contract with the worker that Sonobuoy runs beside a plugin.

import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join, resolve } from "node:path";
import type { Progress } from "../progress.ts";
import { defaultResultsFolder } from "./plugin.ts";

const defaultProgressPort = "8099";
const progressMs = 2000;

export const resultsFolder = (env: NodeJS.ProcessEnv): string =>
  resolve(env.SONOBUOY_RESULTS_DIR || env.RESULTS_DIR || defaultResultsFolder);

/** The worker never sees half of a file. */
export function writeWhole(file: string, text: string): void {
  writeFileSync(`${file}.part`, text);
  renameSync(`${file}.part`, file);
}

/** Has the worker upload the folder. */
export const declareDone = (folder: string): void => writeWhole(join(folder, "done"), folder);

/** `sonobuoy status` shows `completed` as passed, and takes both it and the failures from the total. */
export async function postProgress(env: NodeJS.ProcessEnv, message: string, progress: Progress, errors: string[]) {
  const { total, passed, failed } = progress;
  const body = JSON.stringify({ msg: message, total, completed: passed, failures: failed, errors });
  const options = {
    host: "localhost",
    port: env.SONOBUOY_PROGRESS_PORT || defaultProgressPort,
    path: "/progress",
    method: "POST",
    headers: { "content-type": "application/json" },
    agent: false,
    signal: AbortSignal.timeout(progressMs),
  };
  const [reply] = await once(
    request(options)
      .on("error", () => {})
      .end(body),
    "response",
  );
  reply.resume();
  if (reply.statusCode >= 500) throw new Error(`the worker answered ${reply.statusCode}`);
}
