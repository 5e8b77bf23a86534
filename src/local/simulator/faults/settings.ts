// The faults that a test can inject into a container or a node, and their syntax.
import { parseDuration } from "../../../util/duration.ts";
import { didYouMean, likelySpelling } from "../../../util/spelling.ts";
import { shorten } from "../../../util/words.ts";

const faults = ["image-pull", "crash-loop", "oom", "never-ready", "none"] as const;

/** Times are in milliseconds. */
export interface FaultSettings {
  fault?: (typeof faults)[number];
  "exit-code"?: number;
  "start-delay"?: number;
  "run-time"?: number;
  "stop-delay"?: number;
  logs?: string;
  "termination-message"?: string;
}

/** Settings by the name of their container. Those under "" are for each container that is not an init container. */
export interface Injected {
  byContainer: Map<string, FaultSettings>;
  problems: string[];
}

const annotationPrefix = "seatrial/";

const quote = (text: string) => JSON.stringify(shorten(text, 60));
const word = (text: string) => text.trim().toLowerCase();

function oneOf<T extends string>(known: readonly T[], text: string): T {
  const found = known.find((one) => one === word(text));
  if (!found) throw new Error(`${quote(text)} is not one of ${known.join(", ")}${didYouMean(word(text), known)}`);
  return found;
}

function duration(text: string): number {
  const ms = word(text) === "forever" ? Infinity : parseDuration(word(text));
  if (ms === undefined) throw new Error(`${quote(text)} is not a time, such as 500ms, 10s or forever`);
  return ms;
}

function exitCode(text: string): number {
  if (!/^\d+$/.test(word(text)) || Number(text) > 255) throw new Error(`${quote(text)} is not a number from 0 to 255`);
  return Number(text);
}

const readers: { [Name in keyof Required<FaultSettings>]: (text: string) => FaultSettings[Name] } = {
  fault: (text) => oneOf(faults, text),
  "exit-code": exitCode,
  "start-delay": duration,
  "run-time": duration,
  "stop-delay": duration,
  logs: (text) => text,
  // A kubelet reads no more of it.
  "termination-message": (text) => text.slice(0, 4096),
};
const names = Object.keys(readers);

/** Reads keys of the form `SETTING` or `SETTING.CONTAINER`. `describe` names a key for a message. */
export function readFaultSettings(
  entries: [string, string][],
  describe: (key: string) => string,
  otherKeys: string[] = [],
): Injected {
  const injected: Injected = { byContainer: new Map(), problems: [] };
  for (const [key, text] of entries) {
    const [, name = "", container = ""] = /^([^.]*)\.?(.*)$/s.exec(key) ?? [];
    try {
      if (!names.includes(name))
        throw new Error(`there is no such setting${didYouMean(name, [...names, ...otherKeys])}`);
      const value = readers[name as keyof FaultSettings](text);
      injected.byContainer.set(container, { ...injected.byContainer.get(container), [name]: value });
    } catch (error) {
      injected.problems.push(`${describe(key)} is ignored: ${(error as Error).message}`);
    }
  }
  return injected;
}

/** Namespaces have other seatrial annotations, so there only keys that resemble a setting are read. */
export function readAnnotations(annotations: Record<string, string> = {}, owner: "pod" | "namespace"): Injected {
  const entries = Object.entries(annotations)
    .filter(([key]) => key.startsWith(annotationPrefix))
    .map(([key, text]): [string, string] => [key.slice(annotationPrefix.length), text])
    .filter(([key]) => owner === "pod" || likelySpelling(key.replace(/\..*/, ""), names));
  return readFaultSettings(entries, (key) => `the ${owner}'s annotation ${annotationPrefix}${key}`);
}

/** `nginx:seatrial-crash-loop`, `job:seatrial-exit-3`. */
export function readImageTag(image: string): Injected {
  const tag = /:seatrial-([\w.-]*)(?:@|$)/.exec(image)?.[1];
  if (tag === undefined) return readFaultSettings([], String);
  const entry: [string, string] = tag.startsWith("exit-") ? ["exit-code", tag.slice("exit-".length)] : ["fault", tag];
  return readFaultSettings([entry], () => `the tag of the image ${image}`);
}

export function readNodeFault(annotations: Record<string, string> = {}): { isDown: boolean; problems: string[] } {
  const fault = { isDown: false, problems: [] as string[] };
  for (const [key, text] of Object.entries(annotations)) {
    if (!key.startsWith(annotationPrefix)) continue;
    try {
      if (key !== `${annotationPrefix}fault`) throw new Error(`a node takes only ${annotationPrefix}fault`);
      fault.isDown = oneOf(["down", "none"], text) === "down";
    } catch (error) {
      fault.problems.push(`the node's annotation ${key} is ignored: ${(error as Error).message}`);
    }
  }
  return fault;
}
