// The config of a run that is one dialogue: which device the overrides and the file mean, between them.

import { basename, join } from "node:path";
import type { Address } from "../console/definition/address.ts";
import type { ConsoleTarget, Dialogue } from "../plan/dialogue.ts";
import { readDialogue } from "../suites/dialogue.ts";
import type { DialogueOverrides, DialogueSource } from "../suites/source.ts";
import { UserError } from "../util/errors.ts";
import { readText } from "../util/text.ts";
import { plainConfig } from "./other-runs.ts";
import type { Overrides } from "./overrides.ts";
import type { RunConfig } from "./run-config.ts";

export interface DeviceOverrides {
  server?: string;
  port?: number;
  telnet?: boolean;
  endr?: boolean;
  serial?: string;
  baud?: number;
  ssh?: Address;
  identity?: string;
  passwordEnv?: string;
  knownHosts?: string;
  hostKey?: string;
  pod?: string;
  selector?: Record<string, string>;
  namespace?: string;
  container?: string;
  attach?: boolean;
}

type Field = keyof DeviceOverrides;

const spell = (flag: string) => `--${flag.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** The fields that choose each kind of target. */
const choosers: Field[][] = [["server", "port", "telnet"], ["serial"], ["ssh"], ["pod"], ["selector"]];

/** The fields that adjust a target, and the kinds that they apply to. overwatcher takes --endr on telnet too. */
const adjusters: Partial<Record<Field, ConsoleTarget["type"][]>> = {
  endr: ["tcp", "telnet", "serial"],
  baud: ["serial"],
  identity: ["ssh"],
  passwordEnv: ["ssh"],
  knownHosts: ["ssh"],
  hostKey: ["ssh"],
  container: ["pod"],
  attach: ["pod"],
};

export interface DialogueRun {
  file: string;
  /** A program to talk to. */
  command: string[];
  device: DeviceOverrides;
  dialogue: DialogueOverrides;
  files: { log?: string; asciicast?: string };
}

/** Rejects for a mistake in the overrides. A mistake in the file is reported by the run, and so gets into its record. */
export async function dialogueConfig(run: DialogueRun, overrides: Overrides): Promise<RunConfig> {
  const { file, command, device, files } = run;
  const { artifactsDir = ".", quiet: isQuiet } = overrides.output ?? {};
  const access = { ...overrides.access, namespace: device.namespace };
  const source: DialogueSource = { type: "dialogue", file, overrides: run.dialogue, command, access, log: "", isQuiet };
  let dialogue: Dialogue | undefined;
  try {
    source.text = readText(file);
    dialogue = readDialogue(source, () => {});
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
  const name = dialogue?.name ?? "";
  const target = dialogue && chooseTarget(dialogue, device, command);
  const log = files.log ?? join(artifactsDir, `${basename(name)}_testresults.log`);
  const config = await plainConfig(overrides, { ...source, ...files, log, target });
  return { ...config, name, cluster: { type: "none", description: `a ${target?.type} console`, access: {} } };
}

/** A device in the overrides beats the file's target. */
function chooseTarget(dialogue: Dialogue, device: DeviceOverrides, words: string[]): ConsoleTarget {
  const named = choosers.flatMap((group) => group.find((flag) => device[flag]) ?? []);
  if (named.length > 1) throw new UserError(`${named.map(spell).join(" and ")} name different devices; give one`);
  const command = words.length > 0 ? words : undefined;
  const target = (named.length === 0 && !command && dialogue.target) || fromDevice(dialogue, device, command);
  if (command && !("command" in target)) throw new UserError(`a command cannot be run with ${spell(`${named[0]}`)}`);
  for (const [flag, types] of Object.entries(adjusters)) {
    if (!device[flag as Field] || types.includes(target.type)) continue;
    throw new UserError(`${spell(flag)} does not apply to a ${target.type} target`);
  }
  const { endr, baud, identity, passwordEnv, knownHosts, hostKey, container, namespace } = device;
  const changes = { endr, baud, identity, passwordEnv, knownHosts, hostKey, container, namespace };
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  return { ...target, ...(knownHosts && { hostKey: undefined }), ...Object.fromEntries(given) };
}

function fromDevice(dialogue: Dialogue, device: DeviceOverrides, command: string[] | undefined): ConsoleTarget {
  if (device.serial) return { type: "serial", path: device.serial };
  if (device.ssh) return { type: "ssh", ...device.ssh, command };
  if (device.pod || device.selector) {
    if (!!device.attach === !!command) throw new UserError("a pod needs either a command after --, or --attach");
    return { type: "pod", name: device.pod, labels: device.selector, command };
  }
  if (command && !device.server && !device.port && !device.telnet) return { type: "program", command };
  const { server = dialogue.options.server ?? "localhost", port = dialogue.options.port ?? 3000 } = device;
  return { type: device.telnet ? "telnet" : "tcp", host: server, port };
}
