// A local program on a pseudo-terminal.
import { readSync, writeSync } from "node:fs";
import { constants } from "node:os";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import { describeExit } from "../../process/child.ts";
import { findOnPath, isExecutable } from "../../process/path.ts";
import { killGroupOnExit, reaper, runMark } from "../../process/reaper.ts";
import { killTrees } from "../../process/tree.ts";
import { codeOf, messageOf, UserError } from "../../util/errors.ts";
import { sleep } from "../../util/time.ts";
import { type DialogueEnvironment, type Transport, terminal } from "./transport.ts";

const maxLastReads = 256;
const fullTerminalMs = 10;

let started = 0;

export async function programTransport([name = "", ...args]: string[], place: DialogueEnvironment): Promise<Transport> {
  const { spawn } = await import("@lydell/node-pty").catch((error) => {
    throw new UserError(`a local program needs the package @lydell/node-pty, which does not load: ${messageOf(error)}`);
  });
  const path = name.includes("/") ? resolve(place.directory, name) : findOnPath(name, place.env.PATH);
  // The library would report this only as output of the terminal.
  if (!path || !isExecutable(path)) throw new UserError(`cannot start ${name}: there is no such executable program`);
  return {
    // Its arguments may hold a password.
    description: `program ${name}`,
    kind: "program",
    async open({ onData, onClose }) {
      const mark = `terminal-${++started}.`;
      reaper();
      const child = spawn(path, args, {
        name: terminal.name,
        cols: terminal.columns,
        rows: terminal.rows,
        encoding: null,
        cwd: place.directory,
        env: { ...process.env, ...place.env, [runMark]: mark },
      });
      const unguard = killGroupOnExit(child.pid);
      let hasExited = false;
      child.onData((bytes) => onData(bytes as unknown as Buffer));
      drainBeforeClosing(child as unknown as Internals, onData);
      child.onExit(({ exitCode, signal }) => {
        hasExited = true;
        const [killer] = Object.entries(constants.signals).find(([, number]) => number === signal) ?? [];
        onClose(`the program ${describeExit({ code: exitCode, signal: (killer as NodeJS.Signals) ?? null })}`);
      });
      return {
        ending: "\r",
        write: (bytes) => writeAll(child as unknown as Internals, bytes),
        close() {
          killTrees(hasExited ? [] : [child.pid], `${runMark}=${mark}`);
          unguard();
        },
      };
    },
  };
}

interface Internals {
  fd: number;
  _socket: Readable;
}

/** When a program exits, the library closes its terminal without reading what is still in it. */
function drainBeforeClosing({ fd, _socket: socket }: Internals, onData: (bytes: Uint8Array) => void): void {
  const destroy = socket.destroy.bind(socket);
  socket.destroy = (error) => {
    try {
      // Bounded, since something that the program left behind may go on writing.
      for (let reads = 0; reads < maxLastReads && !socket.destroyed; reads++) {
        const bytes = Buffer.allocUnsafe(4096);
        const length = readSync(fd, bytes);
        if (length === 0) break;
        onData(bytes.subarray(0, length));
      }
    } catch {
      // An empty terminal answers with EIO or EAGAIN.
    }
    return destroy(error);
  };
}

/** The library's own write stalls the whole process while a program does not read. */
async function writeAll({ fd, _socket: socket }: Internals, bytes: Uint8Array): Promise<void> {
  // A program that has exited is reported by the close.
  for (let at = 0; at < bytes.length && !socket.destroyed; ) {
    try {
      at += writeSync(fd, bytes, at);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN" && codeOf(error) !== "EIO") throw error;
      await sleep(fullTerminalMs);
    }
  }
}
