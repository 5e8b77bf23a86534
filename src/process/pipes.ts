// Real pipes for a child's output. Node's own are sockets, and on Linux a socket cannot be opened by name,
// so a script's `> /dev/stderr` or `tee /dev/stdout` would fail.
import { spawnSync } from "node:child_process";
import { closeSync, constants, openSync, unlinkSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { reaper } from "./reaper.ts";

export interface Pipe {
  reader: Socket;
  /** The descriptor to give the child, and then to close. */
  writer: number;
}

// Node cannot make a named pipe itself, so each run of mkfifo makes many.
const batchSize = 64;
const unused: string[] = [];
let made = 0;
let isUnavailable = process.platform !== "linux";

function makeBatch(): void {
  const files = Array.from({ length: batchSize }, () => join(reaper().directory, `pipe-${++made}`));
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
  isUnavailable = spawnSync("mkfifo", files, { env, stdio: "ignore" }).status !== 0;
  if (!isUnavailable) unused.push(...files);
}

/** Undefined where Node's own pipes must be used: off Linux, or if mkfifo fails. */
export function openPipe(): Pipe | undefined {
  if (unused.length === 0 && !isUnavailable) makeBatch();
  const file = unused.pop();
  if (!file) return undefined;
  let fd: number | undefined;
  try {
    fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    const writer = openSync(file, constants.O_WRONLY);
    unlinkSync(file);
    return { reader: new Socket({ fd, readable: true, writable: false }), writer };
  } catch {
    // A test's own command may have emptied the temporary folder.
    if (fd !== undefined) closeSync(fd);
    return undefined;
  }
}
