// What modifiers, local commands and random groups do, whether the test or a trigger asks for them.
import { Failure } from "../../data/problem.ts";
import type { Modifier, Step } from "../../plan/dialogue.ts";
import { describeExit, run } from "../../process/child.ts";
import { formatDuration } from "../../util/time.ts";
import { formatSteps } from "../definition/steps.ts";
import type { DialogueEnvironment } from "../transports/transport.ts";
import type { DialogueContext } from "./context.ts";
import type { DeviceLink } from "./link.ts";
import type { Random } from "./random.ts";

export type CommandStep = Step & { type: "command" };
export type PlainStep = Exclude<Step, { groups: unknown }>;

/** The test, or one trigger. */
export interface Actor {
  role: "test" | "trigger";
  random: Random;
}

export class Effects {
  #isHangUpPending = false;

  constructor(
    private readonly context: DialogueContext,
    private readonly link: DeviceLink,
    private readonly environment: DialogueEnvironment,
  ) {}

  /** The steps, with each random group decided. */
  draw(steps: readonly Step[], random: Random): PlainStep[] {
    return steps.flatMap((step) => {
      if (!("groups" in step)) return step;
      const { length } = step.groups;
      const indexes = step.type === "shuffle" ? random.order(length) : [random.between(0, length - 1)];
      const drawn = indexes.flatMap((index) => step.groups[index] ?? []);
      this.context.log(`RANDOM ${step.type === "shuffle" ? "ORDER" : "CHOICE"}: ${formatSteps(drawn)}`);
      return this.draw(drawn, random);
    });
  }

  /** A command of one character gets no line ending, so that it can answer "y/n". */
  type({ text, source }: CommandStep, by: Actor["role"]) {
    const filled = this.context.values.forDevice(text, source);
    return this.link.send({ text: filled, enters: [...text].length !== 1, by });
  }

  async runLocally({ text, source }: CommandStep): Promise<void> {
    const context = this.context;
    const { script, env } = context.values.forShell(text, source);
    const { directory, env: common } = this.environment;
    const options = { cwd: directory, env: { ...common, ...env }, signal: context.signal };
    const result = await run("/bin/sh", ["-c", script], options);
    context.transcript.logOutput("LOCAL ", result.output);
    context.log(`Command ${text} return status ${result.code ?? result.signal}`);
    if (result.code === 0) return;
    const notes = ['if it may fail, end it with "|| true"'];
    throw new Failure({ message: `the LOCAL command ${describeExit(result)}`, source, notes });
  }

  async sleepAtRandom(random: Random): Promise<void> {
    const context = this.context;
    const { sleepMinMs, sleepMaxMs } = context.options;
    const unit = sleepMinMs % 1000 === 0 && sleepMaxMs % 1000 === 0 ? 1000 : 1;
    const ms = random.between(Math.round(sleepMinMs / unit), Math.round(sleepMaxMs / unit)) * unit;
    context.log(`SLEEPING for ${ms / 1000} seconds`);
    await context.sleep(ms);
    context.log(`WAKE UP after ${formatDuration(ms)}`);
  }

  /** `owner` is the action or label that COUNT counts under. */
  apply(modifier: Exclude<Modifier, "SLEEP_RANDOM">, owner: string, role: Actor["role"]): void {
    const context = this.context;
    const { switches } = context;
    const set = <Name extends keyof typeof switches>(name: Name, value: (typeof switches)[Name], message: string) => {
      if (switches[name] !== value) context.log(message);
      switches[name] = value;
    };
    const effects: Record<typeof modifier, () => void> = {
      IGNORE_STATES: () => this.#ignoreStates(owner, role),
      WATCH_STATES: () => set("ignoring", undefined, "WATCHING STATES"),
      TRIGGER_START: () => set("triggers", true, "ENABLING TRIGGERS"),
      TRIGGER_STOP: () => set("triggers", false, "DISABLING TRIGGERS"),
      RANDOM_START: () => set("random", true, "RANDOM EXECUTION"),
      RANDOM_STOP: () => set("random", false, "STOP RANDOM EXECUTION"),
      NOPRWAIT: () => set("promptWait", false, "SENDING COMMANDS WITHOUT PROMPT WAIT!"),
      LOCAL: () => set("local", true, "RUNNING ON LOCAL PC!"),
      TIMECMD: () => set("timing", true, "TIMING NEXT COMMAND"),
      COUNT: () => {
        context.counts.set(owner, (context.counts.get(owner) ?? 0) + 1);
        this.logCounts();
      },
      // It acts by being in a trigger.
      NOTSTRICT: () => {},
    };
    effects[modifier]();
    context.changed();
  }

  /** Call at the end of each action, trigger or modifier step. */
  finishStep(): void {
    if (this.#isHangUpPending) this.link.hangUp();
    this.#isHangUpPending = false;
  }

  logCounts(): void {
    for (const [name, count] of this.context.counts) this.context.log(`COUNT FOR ${name} is ${count}`);
  }

  #ignoreStates(owner: string, role: Actor["role"]): void {
    const { switches, seenStates } = this.context;
    if (switches.ignoring) return;
    this.context.log("IGNORING STATES");
    switches.ignoring = role;
    if (role === "trigger") seenStates.makeOptional(({ label }) => label === owner);
    this.#isHangUpPending = this.link.transport.kind === "telnet";
  }
}
