// A local program on a pseudo-terminal.
import { closeSync, constants as files, openSync } from "node:fs";
import { constants } from "node:os";
import { resolve } from "node:path";
import { messageOf, UserError } from "../../data/errors.ts";
import { describeExit } from "../../process/child.ts";
import { guardGroup, guardian, runMark } from "../../process/guardian.ts";
import { findOnPath, isExecutable } from "../../process/path.ts";
import { killTrees } from "../../process/tree.ts";
import { type Surroundings, type Transport, terminal } from "./transport.ts";

let started = 0;

export async function programTransport([name = "", ...args]: string[], place: Surroundings): Promise<Transport> {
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
      guardian();
      const child = spawn(path, args, {
        name: terminal.name,
        cols: terminal.columns,
        rows: terminal.rows,
        cwd: place.directory,
        env: { ...process.env, ...place.env, [runMark]: mark },
      });
      const unguard = guardGroup(child.pid);
      // Once the program's end of the terminal is closed, what it wrote last may be lost, so we hold it open too.
      const held = openSync((child as unknown as { ptsName: string }).ptsName, files.O_RDWR | files.O_NOCTTY);
      let hasExited = false;
      child.onData((text) => onData(Buffer.from(text)));
      child.onExit(({ exitCode, signal }) => {
        hasExited = true;
        const [killer] = Object.entries(constants.signals).find(([, number]) => number === signal) ?? [];
        onClose(`the program ${describeExit({ code: exitCode, signal: (killer as NodeJS.Signals) ?? null })}`);
      });
      return {
        ending: "\r",
        write: async (bytes) => child.write(Buffer.from(bytes).toString()),
        close() {
          killTrees(hasExited ? [] : [child.pid], `${runMark}=${mark}`);
          unguard();
          closeSync(held);
        },
      };
    },
  };
}
