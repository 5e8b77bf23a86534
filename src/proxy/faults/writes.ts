// The faults that strike at one write: crash, fail and lose-reply.
import { buffer } from "node:stream/consumers";
import type { Client } from "../../kube/client.ts";
import { ApiError, parseOrNull } from "../../kube/errors.ts";
import type { Fault } from "../../plan/faults.ts";
import type { ArmedFault, FaultContext } from "../../plan/injection.ts";
import { unlessAborted, withResolvers } from "../../util/time.ts";
import { count } from "../../util/words.ts";
import type { Answer, Passage } from "../interceptor.ts";
import { injectedMark, type SeenRequest } from "../traffic.ts";
import { foresee } from "./dry-run.ts";
import { counts, describeWithChanges, describeWrite, matches, mayMatch } from "./matching.ts";

type WriteFault = Extract<Fault, { at: unknown }>;

const maxListed = 20;
const doings = {
  crash: "killed after",
  fail: "got a 500 in place of",
  "lose-reply": "lost the reply to",
};
// Without Retry-After, which would have client-go try again by itself.
const internalError = {
  ...{ kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure" },
  ...{ message: `Internal error occurred: ${injectedMark}`, reason: "InternalError", code: 500 },
};

class Trigger {
  readonly fired = withResolvers();
  /** The writes that the controller has made since it was armed, with their counts. */
  readonly others = new Map<string, number>();
  matched = 0;

  constructor(
    readonly fault: WriteFault,
    readonly context: FaultContext,
  ) {}

  matches(write: SeenRequest | undefined): boolean {
    return !!write && this.context.covers(write) && matches(this.fault.at, write, this.context.namespace);
  }

  get isDue(): boolean {
    return this.matched >= (this.fault.at.occurrence ?? 1);
  }
}

export class WriteFaults {
  readonly #armed = new Set<Trigger>();

  /** `crash` kills the controller before it returns, and resolves when that is ready again. */
  constructor(
    private readonly controller: string,
    private readonly client: Client,
    private readonly crash: () => Promise<void>,
  ) {}

  arm(fault: WriteFault, context: FaultContext): ArmedFault {
    const trigger = new Trigger(fault, context);
    this.#armed.add(trigger);
    return {
      finish: (signal) => unlessAborted(trigger.fired.promise, signal),
      whyUnfired: () => this.#whyUnfired(trigger),
      lift: () => void this.#armed.delete(trigger),
    };
  }

  onRequest(write: SeenRequest): void {
    if (this.#armed.size === 0 || !counts(write)) return;
    const text = describeWithChanges(write);
    for (const { others, context } of this.#armed) {
      if (context.covers(write) && (others.has(text) || others.size <= maxListed))
        others.set(text, (others.get(text) ?? 0) + 1);
    }
  }

  async answer(passage: Passage): Promise<Answer | undefined> {
    const { info, request, tap, send } = passage;
    const triggers = [...this.#armed].filter(
      ({ fault, context }) =>
        (info.name === undefined && info.namespace === undefined ? true : context.covers(info)) &&
        mayMatch(fault.at, info, context.namespace),
    );
    if (triggers.length === 0) return send(request);

    const failing = triggers.filter(({ fault }) => fault.do === "fail");
    const foreseen = failing.length > 0 ? await foresee(passage, this.client).catch(() => undefined) : undefined;
    // Counted now, so that of two writes in flight the second knows its turn.
    const counted = failing.filter((trigger) => trigger.matches(foreseen));
    for (const trigger of counted) trigger.matched++;
    const failure = counted.find((trigger) => this.#isDue(trigger));
    if (failure && foreseen) {
      for (const trigger of counted) trigger.matched--;
      tap.markInjected();
      this.#fire(failure, foreseen);
      throw new ApiError(500, internalError);
    }

    const [reply, body] = await send(request)
      .then(async (reply) => [reply, await buffer(reply.body)] as const)
      .finally(() => {
        for (const trigger of counted) trigger.matched--;
      });
    const write = tap.judge(reply.status, parseOrNull(body.toString()));
    const matching = triggers.filter((trigger) => trigger.matches(write));
    for (const trigger of matching) trigger.matched++;
    const due = matching.find((trigger) => trigger.fault.do !== "fail" && this.#isDue(trigger));
    if (!due || !write) return { ...reply, body: [body] };

    const restart = due.fault.do === "crash" ? this.crash() : undefined;
    tap.markInjected();
    tap.onHeaders(reply.status, reply.headers);
    tap.onData(body);
    tap.onEnd();
    this.#fire(due, write);
    // A dying process must not get to react to a broken connection.
    await restart?.catch(() => {});
    return undefined;
  }

  /** It may have been lifted, or fired by another write, while this one was on its way. */
  #isDue(trigger: Trigger): boolean {
    return this.#armed.has(trigger) && trigger.isDue;
  }

  #fire(trigger: Trigger, write: SeenRequest): void {
    this.#armed.delete(trigger);
    trigger.context.onFired(`${doings[trigger.fault.do]} ${describeWrite(write)}`);
    trigger.fired.resolve();
  }

  #whyUnfired({ fault, matched, others }: Trigger): string[] {
    const reason =
      matched > 0
        ? `${this.controller} made ${count(matched, "such write")}, and it waits for number ${fault.at.occurrence ?? matched + 1}`
        : `${this.controller} made no such write`;
    if (others.size === 0) return [reason, "it changed nothing in this step"];
    const lines = [...others].map(([text, times]) => `  ${text}${times > 1 ? `, ${times} times` : ""}`);
    return [reason, "its writes in this step were:", ...lines.map((line, i) => (i < maxListed ? line : "  and more"))];
  }
}
