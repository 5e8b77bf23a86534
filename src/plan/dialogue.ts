// A console dialogue: what to watch for in a device's output, what to type, and where the device is.
import type { Source } from "../util/errors.ts";

export interface Dialogue {
  name: string;
  source?: Source;
  /** The header, ready to print. */
  info: Map<string, string>;
  /** In the order that they fire in when several match one line. */
  markers: Marker[];
  /** Labels. */
  prompts: Set<string>;
  triggers: Map<string, Step[]>;
  actions: Map<string, Step[]>;
  config: Step[];
  test: Step[];
  /** What commands may name as `${name}`. */
  values: Map<string, Value>;
  options: DialogueOptions;
  target?: ConsoleTarget;
}

export interface Found {
  start: number;
  end: number;
  captures: Record<string, string>;
}

export interface Marker {
  label: string;
  /** The text to look for, or how the pattern is written. */
  text: string;
  pattern?: { names: string[]; find(line: string): Found | undefined };
  /** Looked for only during the initial configuration. */
  configOnly?: boolean;
  source?: Source;
}

export const modifiers = [
  "IGNORE_STATES",
  "WATCH_STATES",
  "TRIGGER_START",
  "TRIGGER_STOP",
  "SLEEP_RANDOM",
  "RANDOM_START",
  "RANDOM_STOP",
  "COUNT",
  "TIMECMD",
  "NOTSTRICT",
  "NOPRWAIT",
  "LOCAL",
] as const;
export type Modifier = (typeof modifiers)[number];

/** Actions and triggers hold no `state`, `action` or `ask`; the two sequences hold no `command`. */
export type Step = { source?: Source } & (
  | { type: "command"; text: string }
  | { type: "modifier"; name: Modifier }
  | { type: "state"; name: string }
  | { type: "action"; name: string }
  | { type: "ask"; name: string; message: string }
  | { type: "call"; name: string; run: Hook }
  /** All of the groups in a random order, or one of them. */
  | { type: "shuffle" | "choose"; groups: Step[][] }
);

export type Hook<Label extends string = string> = (device: Device<Label>) => unknown;

/** What code may do in the midst of a dialogue. */
export interface Device<Label extends string = string> {
  /** Types the text and a line ending. */
  send(text: string): void;
  /** Sends the text, and waits for a prompt. */
  run(text: string): Promise<void>;
  /** Waits for a state, as a step of the test does. */
  wait(label: Label): Promise<void>;
  sleep(ms: number): Promise<void>;
  log(text: string): void;
  /** A whole number from `least` to `most`, decided by the seed. */
  random(least: number, most: number): number;
  /** Ends the dialogue with a result of the caller's own. Only the exit code 0 passes. */
  finish(result: string, exitCode: number): void;
  readonly values: ReadonlyMap<string, string>;
  readonly counts: ReadonlyMap<string, number>;
}

export type Value = { secret: boolean; source?: Source } & (
  | { from: "text"; text: string }
  | { from: "env"; variable: string }
  | { from: "kubernetes"; name: string; key: string }
  | { from: "capture" }
);

export interface DialogueOptions {
  /** The watchdog's period. May be Infinity. */
  timeoutMs: number;
  /** How often in a loop the watchdog may expire without ending the test. */
  retries: number;
  /** Whether a state that comes out of order fails the test. */
  strictStates: boolean;
  /** How often the test runs. May be Infinity. */
  loops: number;
  sleepMinMs: number;
  sleepMaxMs: number;
  /** The pause before reconnecting. By default the transport's own. */
  reconnectWaitMs?: number;
  /** Whether a dropped line is opened again. By default the transport decides. */
  reconnect?: boolean;
  /** A command longer than this is sent in two halves. */
  largeCommand: number;
  /** The silence after which a line without an ending is judged. */
  quietMs: number;
  /** How long a serial line may stay silent at first, before it is sent an Enter. */
  wakeMs: number;
  /** The pause that NOPRWAIT puts in place of a prompt. */
  noPromptWaitMs: number;
  characterDelayMs: number;
  /** The chance that a command in a random block is sent. */
  randomChance: number;
  seed?: string;
  /** For a run that names no other target. */
  server?: string;
  port?: number;
}

export interface PodTarget {
  type: "pod";
  /** Either this or `labels`. */
  name?: string;
  labels?: Record<string, string>;
  namespace?: string;
  container?: string;
  /** Without one, we attach to the container's own process. */
  command?: string[];
}

export interface SshTarget {
  type: "ssh";
  host: string;
  port?: number;
  user?: string;
  /** A private key's file. */
  identity?: string;
  /** The environment variable that holds the password, or the key's passphrase. */
  passwordEnv?: string;
  knownHosts?: string;
  /** A fingerprint such as `SHA256:…`, in place of known hosts. */
  hostKey?: string;
  /** In place of the login shell. */
  command?: string[];
}

/** `endr` ends commands with CR LF rather than LF. */
export type ConsoleTarget =
  | { type: "tcp"; host: string; port: number; endr?: boolean }
  | { type: "telnet"; host: string; port: number }
  | { type: "serial"; path: string; baud?: number; endr?: boolean }
  | { type: "program"; command: string[] }
  | SshTarget
  | PodTarget;

/** The person who follows a dialogue. */
export interface DialogueTerminal {
  onText?(text: string): void;
  ask?(message: string, signal: AbortSignal): Promise<void>;
}

/** For a dialogue that is the whole run. Each of its phases is reported as a step. */
export interface Standalone extends DialogueTerminal {
  /** For a pod or a Secret that it names. */
  access: { kubeconfig?: string; context?: string; as?: string; namespace?: string };
  files: { log: string; asciicast?: string };
  /** From loading it, for its log. */
  warnings: [message: string, source?: Source][];
  repeat(): string;
  /** Hears overwatcher's status for the result. */
  onExit?(exit: { code: number; signal: null }): void;
}
