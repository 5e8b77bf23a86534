// What `${name}` stands for: the dialogue's own values and secrets, and what its patterns have captured.

import { getString } from "../../data/json.ts";
import type { Value } from "../../plan/dialogue.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { isHidden } from "../definition/passwords.ts";
import { fillIn, namesIn, quoteVariables, refuseCapturesAsCode } from "../definition/placeholders.ts";
import type { Transcript } from "../output/transcript.ts";
import type { DialogueEnvironment } from "../transports/transport.ts";

export class Values {
  readonly current = new Map<string, string>();

  constructor(
    private readonly declared: ReadonlyMap<string, Value>,
    private readonly transcript: Transcript,
  ) {
    for (const [name, value] of declared) if (value.from === "text") this.#set(name, value.text);
  }

  /** Reads those that come from outside. A Secret is looked for in `namespace`, or else in the usual one. */
  async load(environment: DialogueEnvironment, namespace: string | undefined, signal: AbortSignal): Promise<void> {
    // These come first, so that they are hidden even if another cannot be read.
    for (const [name, value] of this.declared) {
      const text = value.from === "env" ? (environment.env[value.variable] ?? process.env[value.variable]) : undefined;
      if (text !== undefined) this.#set(name, text);
    }
    for (const [name, value] of this.declared) {
      if (value.from === "env" && !this.current.has(name)) {
        throw new UserError(`the variable ${value.variable} is not set`, value.source);
      }
      if (value.from === "kubernetes") {
        const cluster = await environment.cluster();
        const query = { apiVersion: "v1", kind: "Secret", name: value.name, namespace: namespace ?? cluster.namespace };
        const secret = await cluster.client.get(query, signal);
        const encoded = secret && getString(secret, "data", value.key);
        if (encoded === undefined) {
          const fault = secret ? `has no key "${value.key}"` : "does not exist";
          throw new UserError(`the Secret ${query.namespace}/${value.name} ${fault}`, value.source);
        }
        const text = Buffer.from(encoded, "base64").toString();
        this.#set(name, text.replace(/\r?\n$/, ""));
      }
    }
  }

  capture(captures: Record<string, string> = {}): void {
    // A CR would be an Enter when the value is typed.
    for (const [name, text] of Object.entries(captures)) this.#set(name, text.replaceAll("\r", ""));
  }

  hideCaptures(captures: Record<string, string> = {}): void {
    for (const [name, text] of Object.entries(captures)) {
      if (this.declared.get(name)?.secret) this.transcript.addSecret(text, true);
    }
  }

  forDevice(command: string, source?: Source): string {
    return fillIn(command, this.declared, (name) => this.#get(name, source));
  }

  forShell(command: string, source?: Source): { script: string; env: Record<string, string> } {
    refuseCapturesAsCode(command, (name) => this.declared.get(name)?.from === "capture", source);
    const names = namesIn(command).filter((name) => this.declared.has(name));
    const env = Object.fromEntries(names.map((name) => [name, this.#get(name, source)]));
    return { script: quoteVariables(command, this.declared), env };
  }

  #get(name: string, source?: Source): string {
    const text = this.current.get(name);
    if (text === undefined) throw new UserError(`\${${name}} is used before any pattern has captured it`, source);
    return text;
  }

  #set(name: string, text: string): void {
    const value = this.declared.get(name);
    if (value && isHidden(name, value)) this.transcript.addSecret(text, value.from === "capture");
    this.current.set(name, text);
  }
}
