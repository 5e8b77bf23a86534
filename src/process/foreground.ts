import { spawn } from "node:child_process";
import { once } from "node:events";
import { isatty } from "node:tty";
import { cannotStart, type Exit } from "./child.ts";
import { Interrupted } from "./interrupted.ts";
import { reaper, runMark } from "./reaper.ts";

const graceMs = 30_000;

/** Unlike our other children it shares our process group and stdio, so that it can use the terminal. */
export async function runInForeground(words: string[], env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<Exit> {
  const [program = "", ...args] = words;
  reaper();
  let overdue: NodeJS.Timeout | undefined;
  let passOn = () => {};
  try {
    const child = spawn(program, args, { stdio: "inherit", env: { ...process.env, ...env, [runMark]: "monitored" } });
    passOn = () => {
      const name = signal.reason instanceof Interrupted ? signal.reason.signal : "SIGTERM";
      // A terminal has sent its Ctrl-C to the command too, and a second would cut the command's cleanup short.
      if (name !== "SIGINT" || !isatty(0)) child.kill(name);
      overdue = setTimeout(() => child.kill("SIGKILL"), graceMs);
    };
    signal.addEventListener("abort", passOn);
    const [code, killedBy] = await once(child, "exit");
    return { code, signal: killedBy };
  } catch (error) {
    throw cannotStart(program, error);
  } finally {
    signal.removeEventListener("abort", passOn);
    clearTimeout(overdue);
  }
}
