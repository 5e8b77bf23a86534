// Which device the command line and the file mean, between them.

import type { ConsoleTarget, Dialogue } from "../../plan/dialogue.ts";
import { UserError } from "../../util/errors.ts";
import type { ConsoleFlags } from "./register.ts";

type Flag = keyof ConsoleFlags;

const spell = (flag: string) => `--${flag.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** The flags that choose each kind of target. */
const choosers: Flag[][] = [["server", "port", "telnet"], ["serial"], ["ssh"], ["pod"], ["selector"]];

/** The flags that adjust a target, and the kinds that they apply to. overwatcher takes --endr on telnet too. */
const adjusters: Partial<Record<Flag, ConsoleTarget["type"][]>> = {
  endr: ["tcp", "telnet", "serial"],
  baud: ["serial"],
  identity: ["ssh"],
  passwordEnv: ["ssh"],
  knownHosts: ["ssh"],
  hostKey: ["ssh"],
  container: ["pod"],
  attach: ["pod"],
};

/** A target on the command line beats the file's. Its errors are mistakes in the flags. */
export function chooseTarget(dialogue: Dialogue, flags: ConsoleFlags, words: string[]): ConsoleTarget {
  const named = choosers.flatMap((group) => group.find((flag) => flags[flag]) ?? []);
  if (named.length > 1) throw new UserError(`${named.map(spell).join(" and ")} name different devices; give one`);
  const command = words.length > 0 ? words : undefined;
  const target = (named.length === 0 && !command && dialogue.target) || fromFlags(dialogue, flags, command);
  if (command && !("command" in target)) throw new UserError(`a command cannot be run with ${spell(`${named[0]}`)}`);
  for (const [flag, types] of Object.entries(adjusters)) {
    if (!flags[flag as Flag] || types.includes(target.type)) continue;
    throw new UserError(`${spell(flag)} does not apply to a ${target.type} target`);
  }
  const { endr, baud, identity, passwordEnv, knownHosts, hostKey, container, namespace } = flags;
  const changes = { endr, baud, identity, passwordEnv, knownHosts, hostKey, container, namespace };
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  return { ...target, ...(knownHosts && { hostKey: undefined }), ...Object.fromEntries(given) };
}

function fromFlags(dialogue: Dialogue, flags: ConsoleFlags, command: string[] | undefined): ConsoleTarget {
  if (flags.serial) return { type: "serial", path: flags.serial };
  if (flags.ssh) return { type: "ssh", ...flags.ssh, command };
  if (flags.pod || flags.selector) {
    if (!!flags.attach === !!command) throw new UserError("a pod needs either a command after --, or --attach");
    return { type: "pod", name: flags.pod, labels: flags.selector, command };
  }
  if (command && !flags.server && !flags.port && !flags.telnet) return { type: "program", command };
  const { server = dialogue.options.server ?? "localhost", port = dialogue.options.port ?? 3000 } = flags;
  return { type: flags.telnet ? "telnet" : "tcp", host: server, port };
}
