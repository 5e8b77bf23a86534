import { getPath, getString, type Json, type JsonPath } from "../../data/json.ts";

export interface Readiness {
  /** `failed` will not become ready unless somebody changes the object. */
  state: "ready" | "pending" | "failed";
  reason: string;
}

export const ready: Readiness = { state: "ready", reason: "ready" };
export const pending = (reason: string): Readiness => ({ state: "pending", reason });
export const failed = (reason: string): Readiness => ({ state: "failed", reason });

export function numberAt(object: Json, ...path: JsonPath): number | undefined {
  const value = getPath(object, ...path);
  return typeof value === "number" ? value : undefined;
}

/** `Reason: message`, of a condition or of a container's state. */
export function reasonIn(holder: Json | undefined): string {
  return [getString(holder, "reason"), getString(holder, "message")?.trim()].filter(Boolean).join(": ");
}

export function describeCondition(one: Json): string {
  const reason = reasonIn(one);
  return `${getString(one, "type")} is ${getString(one, "status")}${reason ? ` (${reason})` : ""}`;
}
