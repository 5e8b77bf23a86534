import type { JsonMap } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import type { Problem } from "../../data/problem.ts";
import type { FieldChanges } from "../../proxy/traffic.ts";
import type { Fields } from "./fields.ts";

// What one run of a workload showed.

export interface ObjectState {
  /** Its name may hold the namespace's token. It has a namespace only if that is not the run's. */
  query: Query;
  /** Its name is made up by the server, so `query.name` is only its start. */
  hasGeneratedName?: boolean;
  /** Kubernetes made it from another object, as it makes a StatefulSet's pods and claims. */
  isDerived?: boolean;
  /** Its key without the resource's own name, which is the same in every workload. */
  role?: string;
  isClusterScoped?: boolean;
  isUnreadyPod?: boolean;
  /** The workload wrote it. */
  isInput?: boolean;
  fields: Fields;
}

/** By a key such as `Service web`, which is the same in every run. */
export type ClusterState = Map<string, ObjectState>;

/** A controller's write, named as in every run. */
export interface ControllerWrite {
  controller: string;
  verb: string;
  kind: string;
  /** Ends in `*` if the server made it up. */
  name: string;
  subresource: string;
  /** Of its object in a snapshot. */
  key: string;
  isOutside: boolean;
  /** Since its step began. */
  ms: number;
  code: number;
  message?: string;
  changes?: FieldChanges;
  isEffective: boolean;
  isInjected?: boolean;
}

/** What a step sends: first the deletions, and then the objects as merge patches. */
export interface Script {
  name: string;
  deletes: Query[];
  applies: JsonMap[];
}

export interface StepOutcome {
  script: Script;
  snapshot: ClusterState;
  /** The keys of the objects that the step deleted: those that it found there, and those that it made twice. */
  deleted: Set<string>;
  writes: ControllerWrite[];
  faults: { ms: number; text: string }[];
  /** The writes that the server goes on refusing. */
  refusals: ControllerWrite[];
  /** What the operator says is wrong: to the user, in a status or a Warning Event, or only in its log. */
  complaints: { shown: string[]; logged: string[] };
  /** Until its last change. */
  durationMs: number;
  /** The longest silence that a change followed. */
  longestGapMs: number;
  /** It was still changing when the time was up. */
  isRestless?: boolean;
  /** Why an operation of the step failed. */
  problems: Problem[];
}

export interface WorkloadOutcome {
  steps: StepOutcome[];
  /** A controller panicked, ended or looped in the last of the steps. */
  breakdown?: { type: "panic" | "loop"; text: string; place: string };
  /** Why the case did not get to its steps. */
  problems: Problem[];
  /** The last step again, after a change to the resource's metadata that should wake its controller. */
  afterTouch?: StepOutcome;
  /** Another run restarted a controller while this one waited. */
  wasWoken?: boolean;
  /** Without its waits for a turn. */
  activeMs: number;
}

export const formatWrite = ({ verb, kind, name, subresource }: ControllerWrite): string =>
  `${verb} ${subresource ? `the ${subresource} of ` : ""}${kind} ${name}`.trimEnd();

/** Several objects with a generated name have the same key, and then a number. */
export const withoutNumber = (key: string): string => key.replace(/ #\d+$/, "");

export const isTerminatingState = ({ fields }: ObjectState): boolean => fields.has("metadata.deletionTimestamp");
