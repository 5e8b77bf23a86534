// What the proxy tells of one controller's traffic.
import type { JsonMap } from "../data/json.ts";
import type { ControllerRequest, Permission } from "../record/events.ts";

export type FieldChanges = NonNullable<ControllerRequest["changes"]>;

export interface ObjectName {
  group: string;
  /** Plural. A subresource after it is ignored. */
  resource: string;
  namespace?: string;
  name?: string;
}

export const objectKey = ({ group, resource, namespace = "", name = "" }: ObjectName): string =>
  `${group}/${resource.split("/")[0]}/${namespace}/${name}`;

/** Events and leader election say nothing of a controller's work on an object, and no fault strikes them. */
export const isHousekeeping = ({ group, resource }: Pick<ObjectName, "group" | "resource">): boolean =>
  (resource === "leases" && group === "coordination.k8s.io") ||
  (resource === "events" && (group === "" || group === "events.k8s.io"));

/** A write, or any request that was refused or warned about. */
export interface SeenRequest extends Omit<ControllerRequest, "controller"> {
  /** The `reason` of the server's Status, such as `AlreadyExists`. */
  reason?: string;
  /** The resourceVersion that a write left. */
  version?: string;
  /** It changed something in the cluster. */
  isEffective?: boolean;
  /** A watch, or a list of the sort that starts one. */
  isInformer?: boolean;
}

/** In the message of each error that a fault makes up. */
export const injectedMark = "a fault injected by seatrial";

/** Where clients without Leases keep a leader lock, on a ConfigMap or Endpoints. */
export const leaderAnnotation = "control-plane.alpha.kubernetes.io/leader";

export const isLockRenewal = ({ changes }: { changes?: FieldChanges }): boolean =>
  !!changes?.some(({ path }) => path.includes(leaderAnnotation));

export interface Watch extends ObjectName {
  selector?: string;
}

/** An event that a watch sent to the controller. */
export interface Delivery extends ObjectName {
  at: number;
  type: "created" | "changed" | "deleted";
  kind?: string;
  version?: string;
  /** What changed outside the status. Missing where the earlier state is unknown. */
  changes?: FieldChanges;
  statusChanges?: FieldChanges;
}

/** Any request but a watch or a connection to a pod. */
export interface RequestSpan extends ObjectName {
  verb: string;
  from: number;
  /** Set once it has ended, in whatever way. */
  to?: number;
}

export interface TrafficListener {
  onSent?(request: RequestSpan): void;
  onRequest?(request: SeenRequest): void;
  /** For every request that the authorizer let through. */
  onAllowed?(permission: Permission & ObjectName): void;
  /** It starts after the resourceVersion, if it names one. */
  onWatch?(watch: Watch, version?: string): void;
  onDelivery?(delivery: Delivery): void;
  /** For a list at resourceVersion=0. */
  onListFromCache?(): void;
  /** An object as a write has left it. */
  onStored?(object: JsonMap, isNew: boolean): void;
  /** Comes before the request that wrote it, so that its values can be masked. */
  onSecret?(secret: JsonMap): void;
}
