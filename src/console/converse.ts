// Runs one dialogue from its first log line to its verdict, and leaves nothing open.

import type { Problem } from "../data/problem.ts";
import type { ConsoleTarget, Dialogue } from "../plan/dialogue.ts";
import { now } from "../util/clock.ts";
import { type Source, UserError } from "../util/errors.ts";
import { shellJoin } from "../util/shell.ts";
import { adviseOnTarget } from "./definition/advice.ts";
import { DialogueContext, type DialogueVerdict, passed } from "./machine/context.ts";
import { type Ask, Machine } from "./machine/machine.ts";
import { newSeed } from "./machine/random.ts";
import { logHeader } from "./output/header.ts";
import type { Files, Observer } from "./output/transcript.ts";
import type { DialogueEnvironment, Transport } from "./transports/transport.ts";

export interface DialogueSetup {
  surroundings: DialogueEnvironment;
  files?: Files;
  observer?: Observer;
  /** What loading warned of, for the log alone. */
  warnings?: [message: string, source?: Source][];
  /** Without it, a step that asks fails. */
  ask?: Ask;
  /** Keeps trying to connect until the timeout, for a device that may still be starting. */
  retriesConnecting?: boolean;
  /** The shell command that runs this again with the seed. */
  repeat?(seed: string): string;
  /** Ends the dialogue, and makes `converse` reject with its reason. */
  signal?: AbortSignal;
}

export interface DialogueOutcome extends DialogueVerdict {
  seed: string;
  counts: Record<string, number>;
  /** Captures and other values as they were at the end, without the secrets. */
  values: Record<string, string>;
}

const interrupted: DialogueVerdict = { result: "interrupted", exitCode: 130 };

export async function converse(
  dialogue: Dialogue & { target: ConsoleTarget },
  setup: DialogueSetup,
): Promise<DialogueOutcome> {
  const { signal } = setup;
  signal?.throwIfAborted();
  const context = new DialogueContext(dialogue, dialogue.options.seed ?? newSeed(), setup.observer ?? {});
  const { transcript } = context;
  const interrupt = () => context.end(interrupted);
  let machine: Machine | undefined;
  signal?.addEventListener("abort", interrupt);
  try {
    const transport = await prepare(context, dialogue.target, setup);
    machine = new Machine(context, transport, setup.surroundings, setup.ask ?? refuseToAsk);
    await machine.run(setup.retriesConnecting ?? false);
    context.end(passed);
  } catch (error) {
    context.fail(error);
  }
  signal?.removeEventListener("abort", interrupt);
  await machine?.close();
  const verdict = context.verdict as DialogueVerdict;
  const problem = verdict.problem && explain(verdict.problem, context, machine);
  if (problem) {
    for (const line of [problem.message, ...(problem.notes ?? [])]) context.log(line);
    transcript.span(machine?.stepStartedAt ?? now(), problem.message, "error");
  }
  context.log(`GOT RESULT: ${verdict.result}`);
  if (verdict !== interrupted) context.log(`RETURNING: ${verdict.exitCode}`);
  transcript.close();
  if (verdict === interrupted) throw signal?.reason;
  const values = [...context.values.current].filter(([name]) => !dialogue.values.get(name)?.secret);
  const counts = Object.fromEntries(context.counts);
  return { ...verdict, problem, seed: context.seed, counts, values: Object.fromEntries(values) };
}

/** Opens the log even if the device cannot be reached, so that an older log is not mistaken for this run's. */
async function prepare(context: DialogueContext, target: ConsoleTarget, setup: DialogueSetup): Promise<Transport> {
  const { dialogue, transcript, seed } = context;
  const { surroundings, files = {}, warnings = [] } = setup;
  let transport: Transport | undefined;
  try {
    const password = target.type === "ssh" && target.passwordEnv ? process.env[target.passwordEnv] : undefined;
    if (password) transcript.addSecret(password);
    await context.values.load(surroundings, target.type === "pod" ? target.namespace : undefined, context.signal);
    transport = await transportFor(target, surroundings);
  } finally {
    const details = { target: transport?.description ?? target.type, seed, repeat: setup.repeat?.(seed) };
    transcript.open(files, dialogue.name, logHeader(dialogue, details));
  }
  context.log(`SEED: ${seed}`);
  for (const [message, source] of warnings)
    context.log(`WARNING: ${message}${source?.line ? ` (line ${source.line})` : ""}`);
  adviseOnTarget(dialogue, target, transcript.warn);
  return transport;
}

function explain(problem: Problem, context: DialogueContext, machine: Machine | undefined): Problem {
  const { transcript, dialogue, counts, seed } = context;
  const lines = transcript.lastLines();
  const notes = [...(problem.notes ?? [])];
  if (dialogue.options.loops > 1) notes.push(`in loop ${counts.get("test_loop")}`);
  if (machine?.hasSkipped) notes.push("commands were skipped at random; the option randomChance: 1 sends them all");
  if (isRandom(dialogue)) notes.push(`the seed was ${seed}; --seed ${shellJoin([seed])} replays its random decisions`);
  if (lines.length > 0) notes.push("the last lines seen:");
  return {
    message: transcript.hide(problem.message),
    source: problem.source ?? dialogue.source,
    notes: notes.map((note) => transcript.hide(note)),
    output: lines.length > 0 ? transcript.hide(lines.join("\n")) : undefined,
  };
}

function isRandom({ config, test, actions, triggers }: Dialogue): boolean {
  const steps = [config, test, ...actions.values(), ...triggers.values()].flat();
  return steps.some((step) => "groups" in step || (step.type === "modifier" && step.name.includes("RANDOM")));
}

async function refuseToAsk(message: string): Promise<void> {
  throw new UserError(`there is nobody to ask: ${message}`);
}

/** Loads only the transport that is asked for: some are native modules. */
async function transportFor(target: ConsoleTarget, environment: DialogueEnvironment): Promise<Transport> {
  switch (target.type) {
    case "tcp":
    case "telnet":
      return (await import("./transports/tcp.ts")).tcpTransport(target);
    case "serial":
      return (await import("./transports/serial.ts")).serialTransport(target);
    case "ssh":
      return (await import("./transports/ssh.ts")).sshTransport(target);
    case "program":
      return (await import("./transports/program.ts")).programTransport(target.command, environment);
    case "pod":
      return (await import("./transports/pod.ts")).podTransport(target, await environment.cluster());
  }
}
