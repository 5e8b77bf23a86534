// The faults of one step: armed before it writes, awaited before its checks, and lifted when it ends.
import { Failure, type Problem } from "../../data/problem.ts";
import type { Fault } from "../../plan/faults.ts";
import type { ArmedFault, FaultContext, FaultTarget } from "../../plan/injection.ts";
import { now } from "../../util/clock.ts";
import { sum } from "../../util/collections.ts";
import { formatDuration, TimeoutError, withTimeout } from "../../util/time.ts";

const unfired = "the fault never fired: ";

// A short limit is meant for the checks, and must not fail a restart on a busy machine.
const minComebackMs = 30_000;

/** Such a step says nothing about the controller. */
export const isUnfiredFault = ({ message }: Problem): boolean => message.startsWith(unfired);

interface Entry {
  fault: Fault;
  target: FaultTarget;
  armed: ArmedFault;
}

export interface FaultSite extends Omit<FaultContext, "onFired"> {
  onFired(controller: string, text: string, at: number): void;
  /** Whether other cases have kept a fault from looking outside the namespace. */
  wasConfined(): boolean;
}

export class StepFaults {
  wereAwaited = false;
  readonly #entries: Entry[];
  readonly #fired = new Set<Fault>();

  constructor(
    faults: { fault: Fault; target: FaultTarget }[],
    private readonly site: FaultSite,
  ) {
    this.#entries = faults.map(({ fault, target }) => {
      const onFired = (text: string) => {
        this.#fired.add(fault);
        site.onFired(target.name, text, now());
      };
      return { fault, target, armed: target.arm(fault, { ...site, onFired }) };
    });
  }

  async await(timeoutMs: number, parent: AbortSignal): Promise<void> {
    if (this.wereAwaited) return;
    this.wereAwaited = true;
    const entries = this.#entries;
    const holdMs = sum(entries.map(({ fault }) => ("forMs" in fault ? fault.forMs : 0)));
    const finish = (signal: AbortSignal, ...kinds: Fault["do"][]) =>
      Promise.all(entries.filter(({ fault }) => kinds.includes(fault.do)).map(({ armed }) => armed.finish(signal)));
    const comebackMs = Math.max(timeoutMs, minComebackMs);
    let late: FaultTarget | undefined;
    const untilBack = async () => {
      for (late of new Set(entries.map(({ target }) => target)))
        await withTimeout(comebackMs, parent, async (signal) => late?.untilBack(signal));
      late = undefined;
    };
    const runCourse = async () => {
      await withTimeout(timeoutMs + holdMs, parent, (signal) => finish(signal, "lag", "hide"));
      for (const { fault, target, armed } of entries) {
        if (fault.do !== "rewind") continue;
        late = target;
        await withTimeout(comebackMs + holdMs, parent, (signal) => armed.finish(signal));
      }
      await untilBack();
      await withTimeout(timeoutMs, parent, (signal) => finish(signal, "crash", "fail", "lose-reply"));
      await untilBack();
      return true;
    };
    const isInTime = await runCourse().catch((error) => {
      if (parent.aborted || !(error instanceof TimeoutError)) throw error;
      return false;
    });

    const problems = entries.flatMap((entry) => this.#problemOf(entry));
    if (problems.length > 0) throw new Failure(...problems);
    if (isInTime) return;
    const why = late ? `${late.name} was not back` : "the held changes were not delivered";
    const message = `${why} ${formatDuration(late ? comebackMs : timeoutMs)} after the fault${late ? `: ${late.whyNotBack()}` : ""}`;
    throw new Failure({ message, source: entries.find(({ target }) => target === late)?.fault.source });
  }

  lift(): void {
    for (const { armed } of this.#entries) armed.lift();
  }

  #problemOf({ fault, armed }: Entry): Problem[] {
    if (fault.do === "slow" || this.#fired.has(fault)) return [];
    const [reason, ...notes] = armed.whyUnfired();
    if (this.site.wasConfined()) notes.push("other cases were running, so it looked only at this case's namespace");
    return [{ message: `${unfired}${reason}`, source: fault.source, notes }];
  }
}
