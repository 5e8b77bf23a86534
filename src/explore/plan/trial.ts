// The plan of a search, as plain data, so that it can be stored and continued.

import { createHash } from "node:crypto";
import type { Query } from "../../data/objects.ts";
import type { Fault } from "../../plan/faults.ts";
import type { Change } from "../changes/change.ts";

/** What is done to the operator. Each but `case` starts by creating a sample. */
export type WorkloadSpec =
  | { type: "case"; id: string }
  | ({ sample: string } & (
      | { type: "create" }
      /** Deletes it and creates it again: in two steps, or `atOnce` in one. */
      | { type: "recreate"; atOnce?: boolean }
      | { type: "delete-child"; key: string; child: Query }
      /** Makes the change and rolls it back: in two steps, or `atOnce` in one. */
      | { type: "update"; change: Change; atOnce?: boolean }
    ));

export type Trial = {
  /** Says what it does, and is the same in every run. */
  name: string;
  workload: WorkloadSpec;
  /** Within its family, the highest runs first. */
  priority: number;
  /** No other trial may run beside it. */
  isAlone?: boolean;
  /** It came from a trial that only this shard has, so it is this shard's too. */
  isOwn?: boolean;
  isRetry?: boolean;
} & (
  | {
      /** Runs the workload with no fault, and plans faults for `step`, or for all steps. */
      type: "reference";
      step?: number;
    }
  /** Compares the workload's steps with creating a sample afresh. */
  | { type: "change" }
  /** A rewind is a step of its own after `step`. Any other fault is in it. */
  | { type: "fault"; step: number; fault: Fault }
);

export interface TrialResult {
  name: string;
  status: "passed" | "differed" | "not-tested";
  reason?: string;
  detail?: string;
  /** The ids of its findings. */
  findings?: string[];
  from: number;
  to: number;
  activeMs?: number;
}

/** A trial that cannot be judged. The message is shown with a count, so it should hold nothing particular. */
export class NotTested extends Error {
  constructor(
    message: string,
    readonly detail?: string,
  ) {
    super(message);
  }
}

/** A number from 0 to 1 that depends only on the texts. */
export const fractionOf = (...texts: string[]): number =>
  createHash("sha256").update(texts.join("\n")).digest().readUInt32BE() / 2 ** 32;

/** Either makes a controller look at every object again. */
export const restartsOrRelists = (fault: Fault): boolean => ["crash", "hide", "rewind"].includes(fault.do);

/** It cannot be kept to one namespace. */
export const reachesAll = (fault: Fault): boolean => restartsOrRelists(fault) || fault.do === "lag";

/** It may only have met a busy moment, so it gets a second try. */
export class Inconclusive extends NotTested {}
