// Dialogues as code. Each name that a call defines becomes part of the builder's type, so that a step naming
// an undefined marker or action does not compile.

import type { ConsoleTarget, Device, Dialogue, DialogueOptions, Hook, Modifier } from "../plan/dialogue.ts";
import { UserError } from "../util/errors.ts";
import { didYouMean } from "../util/spelling.ts";
import { keyboard } from "./ask.ts";
import { converse, type DialogueOutcome } from "./converse.ts";
import { advise } from "./definition/advice.ts";
import { compileDialogue, type Draft, optionKeys, type StepSpec } from "./definition/compile.ts";
import { regExpMarker, textMarker } from "./definition/markers.ts";
import type { StepSpan } from "./output/transcript.ts";
import { ownCluster } from "./own-cluster.ts";

export type { ConsoleTarget, Device, DialogueOptions, DialogueOutcome, Modifier };

/** Text, a function, or a random group of them; a list in a group is kept together. */
export type Item<Text extends string, Label extends string> =
  | Text
  | Hook<Label>
  | { shuffle: readonly (Item<Text, Label> | readonly Item<Text, Label>[])[] }
  | { choose: readonly (Item<Text, Label> | readonly Item<Text, Label>[])[] };

/** Any text is a command. The modifiers are listed so that editors offer them. */
type CommandText = Modifier | (string & {});

export type ValueSource = string | { env: string } | { secret: string; key: string };

export interface DialogueRunOptions {
  /** Replays the decisions of the run that logged it. */
  seed?: string | number;
  /** Where to write the log. Default: nowhere. */
  log?: string;
  /** Where to write an asciicast. Default: nowhere. */
  asciicast?: string;
  /** Gets the log's lines as they come. */
  onLog?(text: string): void;
  /** Default: they are only logged. */
  onWarning?(message: string): void;
  /** Gets each finished step with its times. */
  onStep?(step: StepSpan): void;
  /** Where local commands and programs run. Default: the working directory. */
  directory?: string;
  /** For a pod or a Secret. Default: as kubectl. */
  kubeconfig?: string;
  context?: string;
  /** Ends the dialogue, and makes `run` reject with its reason. */
  signal?: AbortSignal;
}

type BuilderOptions = Partial<Omit<DialogueOptions, "server" | "port">> & { strict?: boolean };

type Listener = (outcome: DialogueOutcome) => unknown;

/** Every method gives a new builder, so that one may be the base of several tests. */
export class DialogueBuilder<Label extends string = never, Name extends string = never> {
  /** Use `dialogue(name)`. */
  constructor(
    private readonly draft: Draft,
    private readonly listeners: readonly Listener[] = [],
  ) {}

  /** Adds to the log's header. */
  info(entries: Record<string, string>): DialogueBuilder<Label, Name> {
    return this.#with({ info: new Map([...this.draft.info, ...Object.entries(entries)]) });
  }

  /** A state, known by some text or by a pattern, whose named groups become values. */
  marker<New extends string>(
    label: New,
    match: string | RegExp,
    { configOnly = false } = {},
  ): DialogueBuilder<Label | New, Name> {
    const marker = typeof match === "string" ? textMarker(label, match) : regExpMarker(label, match);
    return this.#with({ markers: [...this.draft.markers, { ...marker, configOnly }] });
  }

  /** A marker that actions wait for after each command. */
  prompt<New extends string>(label: New, match: string | RegExp): DialogueBuilder<Label | New, Name> {
    return this.marker(label, match).#with({ prompts: [...this.draft.prompts, { value: label }] });
  }

  /** What to do whenever the marker is seen. */
  trigger(label: Label, ...items: Item<CommandText, Label>[]): DialogueBuilder<Label, Name> {
    return this.#with({ triggers: new Map(this.draft.triggers).set(label, { value: written(items) }) });
  }

  action<New extends string>(name: New, ...items: Item<CommandText, Label>[]): DialogueBuilder<Label, Name | New> {
    return this.#with({ actions: new Map(this.draft.actions).set(name, { value: written(items) }) });
  }

  /** A modifier of your own, for steps, actions and triggers. */
  modifier<New extends string>(name: New, run: Hook<Label>): DialogueBuilder<Label, Name | New> {
    return this.#with({ customModifiers: new Map(this.draft.customModifiers).set(name, run) });
  }

  /** A step that shows the message and waits for Enter. */
  question<New extends string>(name: New, message: string): DialogueBuilder<Label, Name | New> {
    return this.#with({ questions: new Map(this.draft.questions).set(name, message) });
  }

  /** Makes `${name}` usable in commands. */
  value(name: string, source: ValueSource): DialogueBuilder<Label, Name> {
    return this.#withValue(name, source, false);
  }

  /** A value that stays out of logs. With `{ capture: true }`, a pattern's group of that name is one. */
  secret(name: string, source: ValueSource | { capture: true }): DialogueBuilder<Label, Name> {
    return this.#withValue(name, source, true);
  }

  /** Adds steps to the initial configuration, which runs once and forgives unexpected states. */
  initconfig(...steps: Item<Label | Name | Modifier, Label>[]): DialogueBuilder<Label, Name> {
    return this.#with({ config: [...this.draft.config, ...written(steps)] });
  }

  /** Adds steps to the test. */
  test(...steps: Item<Label | Name | Modifier, Label>[]): DialogueBuilder<Label, Name> {
    return this.#with({ test: [...this.draft.test, ...written(steps)] });
  }

  /** `strict` has no effect: a dialogue is always strict. */
  options({ strict: _, ...options }: BuilderOptions): DialogueBuilder<Label, Name> {
    const unknown = Object.keys(options).find((key) => !optionKeys.includes(key));
    if (unknown) throw new UserError(`there is no option "${unknown}"${didYouMean(unknown, optionKeys)}`);
    return this.#with({ options: { ...this.draft.options, ...options } });
  }

  /** Called with a result such as `ok`, `failed` or `timeout`, after the line is closed. */
  on(result: "ok" | "failed" | "timeout" | (string & {}), listener: Listener): DialogueBuilder<Label, Name> {
    const filtered: Listener = (outcome) => outcome.result === result && listener(outcome);
    return new DialogueBuilder(this.draft, [...this.listeners, filtered]);
  }

  /** Checks the dialogue without running it. */
  build(): Dialogue {
    return compileDialogue(this.draft);
  }

  /** Resolves with any verdict. Rejects only for a dialogue that is not valid, or with the signal's reason. */
  async run(target: ConsoleTarget, options: DialogueRunOptions = {}): Promise<DialogueOutcome> {
    const { seed, log, asciicast, directory = ".", signal } = options;
    const built = (seed === undefined ? this : this.options({ seed: String(seed) })).build();
    const warnings: [string][] = [];
    advise(built, (message) => warnings.push([message]));
    for (const [message] of warnings) options.onWarning?.(message);
    const { cluster, close } = ownCluster(options);
    const person = keyboard(console.error);
    const observer = { onText: options.onLog, onWarning: options.onWarning, onSpan: options.onStep };
    const setup = { surroundings: { directory, env: {}, cluster }, files: { log, asciicast }, observer, warnings };
    const outcome = await converse({ ...built, target }, { ...setup, ask: person.ask, signal }).finally(() => {
      person.close();
      return close();
    });
    for (const listener of this.listeners) await listener(outcome);
    return outcome;
  }

  #withValue(name: string, source: ValueSource | { capture: true }, secret: boolean): DialogueBuilder<Label, Name> {
    const values = new Map(this.draft.values);
    if (typeof source === "string") values.set(name, { from: "text", text: source, secret });
    else if ("env" in source) values.set(name, { from: "env", variable: source.env, secret });
    else if ("capture" in source) values.set(name, { from: "capture", secret });
    else values.set(name, { from: "kubernetes", name: source.secret, key: source.key, secret: true });
    return this.#with({ values });
  }

  #with<NewLabel extends string, NewName extends string>(changes: Partial<Draft>): DialogueBuilder<NewLabel, NewName> {
    return new DialogueBuilder({ ...this.draft, ...changes }, this.listeners);
  }
}

/** Starts a console dialogue. */
export function dialogue(name: string): DialogueBuilder {
  return new DialogueBuilder({
    name,
    info: new Map(),
    markers: [],
    prompts: [],
    triggers: new Map(),
    actions: new Map(),
    questions: new Map(),
    customModifiers: new Map(),
    values: new Map(),
    config: [],
    test: [],
    options: {},
  });
}

function written<Label extends string>(items: readonly Item<string, Label>[]): StepSpec[] {
  return items.map((item) => {
    if (typeof item === "string") return { text: item };
    if (typeof item === "function") return { run: item };
    const [type, groups] =
      "shuffle" in item ? (["shuffle", item.shuffle] as const) : (["choose", item.choose] as const);
    return { type, groups: groups.map((group) => written(Array.isArray(group) ? group : [group])) };
  });
}
