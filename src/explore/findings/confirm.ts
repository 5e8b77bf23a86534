import type { Divergence, Experiment } from "../experiment.ts";
import { divergencesOf, upTo, whyNotJudged } from "../experiment.ts";
import type { TrialJudge } from "../judge.ts";
import { Inconclusive, NotTested } from "../plan/trial.ts";
import { allSettled, requireWhole } from "../references.ts";
import type { ExpectedState } from "../state/expectation.ts";
import { learn } from "../state/expectation.ts";
import type { Judged } from "../state/oracles.ts";
import type { WorkloadOutcome } from "../state/outcome.ts";
import { signatureOf } from "../state/signature.ts";

// A difference is a finding only if two replays show it again, and a control does not.

export interface Confirmed extends Divergence {
  experiment: Experiment;
  /** The same steps with no fault, or the same spec created afresh. */
  control?: WorkloadOutcome;
  expected?: ExpectedState;
  /** A change to the resource's metadata made the operator mend it. */
  isMissedWakeUp: boolean;
  /** How long it lasted with nothing changing, if that was waited out. */
  lastedMs?: number;
}

/** Waiting cannot undo these. */
const isFinal = ({ type }: Judged) => type === "breakdown" || type === "deleted";

/** Gives nothing if the operator was only slow. */
export async function confirm(judge: TrialJudge, whole: Experiment, first: Divergence): Promise<Confirmed | undefined> {
  const { step } = first;
  const [difference] = first.differences;
  const signature = signatureOf(difference);
  const isExclusive = first.outcome.breakdown?.type === "panic";
  const experiment = upTo(whole, step);
  const expectations = await judge.expectationsOf(experiment, "thorough");
  const shownBy = (outcome: WorkloadOutcome, against = expectations): Divergence | undefined => {
    const found = divergencesOf(experiment, against, outcome).find((one) => one.step === step);
    const same = found?.differences.find((one) => signatureOf(one) === signature);
    return found && same && { ...found, differences: [same, ...found.differences.filter((one) => one !== same)] };
  };

  const replay = await judge.run(experiment, expectations, { touches: !isFinal(difference), isExclusive });
  if (!shownBy(replay)) throw new Inconclusive("it differed once, and not in a replay", signature);
  const { afterTouch } = replay;
  const isMissedWakeUp =
    afterTouch !== undefined &&
    !shownBy({ ...replay, steps: replay.steps.with(step, afterTouch) }) &&
    difference.type !== "assertion";

  // Slow is not wrong, so this replay waits out the operator's timers. The control waits as long.
  // An operator that is being refused is not waiting for one, and keeps others from their turn while it retries.
  const quietMs = isFinal(difference) ? undefined : judge.pace.patienceMs / (difference.type === "refused" ? 4 : 1);
  const [model] = experiment.checks[step]?.models ?? [];
  let [patient, control] = await allSettled([
    judge.run(experiment, expectations, { quietMs, isExclusive, isProtected: isMissedWakeUp }),
    model && judge.runner.run(model.workload, { lastStep: model.step, quietMs, isSerial: experiment.isSerial }),
  ]);
  if (!shownBy(patient) && patient.wasWoken)
    patient = await judge.run(experiment, expectations, { quietMs, isProtected: true });
  if (!shownBy(patient)) {
    const isMended = divergencesOf(experiment, expectations, patient).every(({ differences: [one] }) => one.arguable);
    if (quietMs && isMended && !whyNotJudged(experiment, patient)) return undefined;
    throw new NotTested("it differed twice, and not in the last replay", signature);
  }

  if (model && control) requireWhole(model.workload, control);
  const [usual, ...others] = expectations[step] ?? [];
  const settled = control?.steps.at(-1);
  const expected = usual && settled ? learn([settled, ...usual.runs], usual) : usual;
  const confirmed = shownBy(patient, expected ? expectations.with(step, [expected, ...others]) : expectations);
  if (confirmed) return { ...confirmed, experiment, control, expected, isMissedWakeUp, lastedMs: quietMs };
  if (settled && settled.longestGapMs > judge.pace.restMs) {
    judge.pace.noteTimer(settled.longestGapMs);
    judge.references.clear();
  }
  throw new NotTested("the control differs too", signature);
}
