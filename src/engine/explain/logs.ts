// The ends of the logs that may say why a step failed.

import { getKey, getPath, getString, type JsonMap } from "../../data/json.ts";
import { containerStatuses, nameOf } from "../../data/objects.ts";
import type { Explanation } from "../../data/problem.ts";
import { isPlaceholderLog } from "../../data/simulated.ts";
import type { Client } from "../../kube/client.ts";
import { readLog } from "../../kube/logs.ts";
import { groupBy } from "../../util/collections.ts";
import { shorten } from "../../util/words.ts";
import type { Scope } from "../scope.ts";
import type { OperatorPod } from "./operator-pod.ts";

type Sections = Explanation["sections"];

const linesKept = 200;
const shown = 10;
const maxContainers = 3;
const maxLine = 4000;

const asLogLines = (lines: string[], { run }: Scope) =>
  lines.slice(-linesKept).map((line) => `| ${shorten(run.secrets.hideIn(line), maxLine)}`);

/** Of the containers that are not ready, or else of all; and of the run before, for one that restarted. */
export async function podLogs(client: Client, pod: JsonMap, scope: Scope): Promise<Sections> {
  const all = containerStatuses(pod);
  const unready = all.filter((status) => getKey(status, "ready") !== true);
  const wanted = (unready.length > 0 ? unready : all).slice(0, maxContainers).flatMap((status) => {
    const container = getString(status, "name") ?? "";
    const before = getPath(status, "lastState", "terminated") ? [{ container, previous: true }] : [];
    return getPath(status, "state", "waiting") ? before : [...before, { container, previous: false }];
  });
  const place = { namespace: getString(pod, "metadata", "namespace") ?? "", pod: nameOf(pod) };
  const sections = wanted.map(async ({ container, previous }) => {
    const request = { ...place, container, previous, tailLines: linesKept, limitBytes: 2 ** 20 };
    const text = (await readLog(client, request, scope.signal).catch(() => "")).trimEnd();
    const title = `log of Pod ${place.pod}, container ${container}${previous ? ", before its last restart" : ""}`;
    return text === "" || isPlaceholderLog(text) ? [] : [{ title, lines: asLogLines(text.split("\n"), scope), shown }];
  });
  return (await Promise.all(sections)).flat();
}

export function controllerLogs(scope: Scope, pods: OperatorPod[]): Sections {
  const own = scope.run.options.operators?.logsSince(scope.stepStartedAt) ?? [];
  const logs = [
    ...own.map(({ name, lines }) => ({ who: `the controller ${name}`, lines })),
    ...pods.map(({ activity, lines }) => ({ who: activity.title, lines })),
  ];
  return logs.flatMap(({ who, lines }) => {
    // One controller serves all the cases that are running.
    const ours = lines.filter((line) => line.includes(scope.namespace));
    const title = `log of ${who} during the step${ours.length > 0 ? ", about this namespace" : ""}`;
    return lines.length === 0 ? [] : { title, lines: asLogLines(fold(ours.length > 0 ? ours : lines), scope), shown };
  });
}

/** Of lines that differ only in their times and ids, the latest stands for all. */
function fold(lines: string[]): string[] {
  const alike = groupBy(lines.entries(), ([, line]) => line.replace(/[\da-f-]{36}|\d\d:\d\d:[\d.]+|\d{10}[\d.]*/g, ""));
  return [...alike.values()]
    .map((group) => ({ count: group.length, latest: group.at(-1) ?? [0, ""] }))
    .sort((a, b) => Number(a.latest[0]) - Number(b.latest[0]))
    .map(({ count, latest: [, line] }) => `${count > 1 ? `(${count} times) ` : ""}${line}`);
}
