// The values of the variables that Chainsaw defines itself.

import { getKey, getMap, getString, type JsonMap } from "../../data/json.ts";
import { formatGoDuration } from "../../languages/go/duration.ts";
import { decodeUtf8 } from "../../languages/go/text.ts";
import { withIntegers } from "../../languages/jmespath/json.ts";
import { type ClusterAccess, Handle } from "../../languages/jmespath/run.ts";
import { goInt, JpStruct, type JpValue, Named, TypedMap } from "../../languages/jmespath/values.ts";
import type { Bound } from "./bindings.ts";

const open = (value: JpValue): Bound => ({ value, isSecret: false });

/** `$client`. Give it its cluster if a test may have several; otherwise it asks that of the evaluation. */
export const clientOf = (access?: ClusterAccess): Bound => open(new Handle("client", access));

/** `$config`. `host` is the server's URL, the one field that an expression may read. */
export const configOf = (access?: ClusterAccess, host?: string): Bound =>
  open(new Handle("config", access, { Host: host ?? null }));

/** `$test`. Ids count from 1; `scenarioId` is 0 without scenarios. */
export function testInfo(id: number, scenarioId: number, metadata: JsonMap): Bound {
  const text = (key: string) => getString(metadata, key) ?? "";
  const strings = (key: string) => {
    const map = getKey(metadata, key);
    return new TypedMap(
      "labels",
      Object.entries(getMap(map)).map(([name, value]) => [name, String(value)]),
    );
  };
  const fields = {
    Name: text("name"),
    GenerateName: text("generateName"),
    Namespace: text("namespace"),
    Labels: strings("labels"),
    Annotations: strings("annotations"),
  };
  const present = ["name", "generateName", "namespace", "labels", "annotations"].filter((key) => getKey(metadata, key));
  const members = Object.fromEntries(present.map((key) => [key, withIntegers(getKey(metadata, key) ?? null)]));
  const Metadata = new JpStruct("ObjectMeta", fields, members);
  return open(new JpStruct("TestInfo", { Id: goInt(id), ScenarioId: goInt(scenarioId), Metadata }));
}

/** `$step`. */
export const stepInfo = (id: number): Bound => open(new JpStruct("StepInfo", { Id: goInt(id) }));

/** `$operation`. */
export const operationInfo = (id: number, resourceId: number): Bound =>
  open(new JpStruct("OperationInfo", { Id: goInt(id), ResourceId: goInt(resourceId) }));

type Timeout = "apply" | "assert" | "cleanup" | "delete" | "error" | "exec";

/** `$timeouts`, from milliseconds. */
export function timeoutsInfo(timeouts: Record<Timeout, number>): Bound {
  const duration = (name: Timeout) => {
    const nanoseconds = BigInt(Math.round(timeouts[name] * 1e6));
    return new Named("Duration", nanoseconds, { text: decodeUtf8(formatGoDuration(nanoseconds)) });
  };
  const names = ["Apply", "Assert", "Cleanup", "Delete", "Error", "Exec"];
  const fields = names.map((name) => [name, duration(name.toLowerCase() as Timeout)]);
  return open(new JpStruct("Timeouts", Object.fromEntries(fields)));
}
