// Answers what a plan's own code asks of the run.

import { getList, getString } from "../data/json.ts";
import { formatQuery, nameOf } from "../data/objects.ts";
import { Failure } from "../data/problem.ts";
import { isPlaceholderLog } from "../data/simulated.ts";
import type { Client } from "../kube/client.ts";
import { inUndeprecatedVersions } from "../kube/deprecation.ts";
import { unlessUnserved } from "../kube/errors.ts";
import { readLog } from "../kube/logs.ts";
import { retry } from "../kube/retry.ts";
import type { LogSource, Runtime } from "../plan/runtime.ts";
import { UserError } from "../util/errors.ts";
import { didYouMean } from "../util/spelling.ts";
import { controllerView } from "./controller-view.ts";
import { needsRealNodes } from "./real-nodes.ts";
import { clusterOf, log, type Scope, warn } from "./scope.ts";

const answerMs = 30_000;
const maxMebibytes = 16;
const maxMebibytesInAll = 64;

export function runtimeFor(scope: Scope): Runtime {
  const { namespace, signal, run } = scope;
  const ask = <T>(request: (client: Client, signal: AbortSignal) => Promise<T>) =>
    retry(answerMs, signal, (bounded) => request(clusterOf(scope).client, bounded));
  return {
    namespace,
    signal,
    on: (cluster) => runtimeFor({ ...scope, cluster }),
    server: () => clusterOf(scope).server,
    read: async (query) => {
      const { objects } = await ask((client, bounded) =>
        client.read({ ...query, namespace: query.namespace ?? namespace }, bounded),
      );
      for (const object of objects) run.secrets.learnFrom(object);
      return objects;
    },
    served: (kind) => ask((client, bounded) => client.discovery.findUncached(kind, bounded).catch(unlessUnserved)),
    allServed: () => ask((client, bounded) => client.discovery.allResources(bounded, true)),
    undeprecated: (resources) => ask((client, bounded) => inUndeprecatedVersions(client, resources, bounded)),
    brokenApis: () => clusterOf(scope).client.discovery.broken,
    get: (path) => ask((client, bounded) => client.send("GET", path, { signal: bounded })),
    logs: async (from) => ("controller" in from ? controllerLog(from.controller, scope) : podLogs(from, scope)),
    controllers: () => controllerView(scope),
    log: (text) => log(scope, text),
    warn: (...warning) => warn(scope, ...warning),
    atEnd: (release) => scope.releases.push(release),
  };
}

function controllerLog(name: string, { run, caseStartedAt }: Scope) {
  const logs = run.options.operators?.logsSince(caseStartedAt, Infinity) ?? [];
  const { lines, isWhole } = logs.find((log) => log.name === name) ?? {};
  const names = logs.map((log) => log.name);
  if (!lines) throw new UserError(`the suite has no controller "${name}"${didYouMean(name, names)}`);
  // What must not be in it could be in the part that is gone.
  if (!isWhole)
    throw new UserError(`the controller ${name} printed over ${maxMebibytes} MiB in this case, too much to check`);
  return { name: `the controller ${name}`, text: lines.join("\n") };
}

async function podLogs(from: Exclude<LogSource, { controller: string }>, scope: Scope) {
  const { client } = clusterOf(scope);
  const { namespace = scope.namespace, previous } = from;
  const query = { apiVersion: "v1", kind: "Pod", name: from.pod, labels: from.labels };
  const { objects } = await client.read({ ...query, namespace }, scope.signal);
  if (objects.length === 0) throw new UserError(`there is no ${formatQuery(query)} to read the log of`);
  const limitBytes = maxMebibytes * 2 ** 20;
  const texts = [];
  let room = maxMebibytesInAll * 2 ** 20;
  for (const pod of objects) {
    const all = getList(pod, "spec", "containers").flatMap((container) => getString(container, "name") ?? []);
    for (const container of from.container === undefined ? all : [from.container]) {
      const request = { namespace, pod: nameOf(pod), container, previous, limitBytes };
      const text = await readLog(client, request, scope.signal);
      // What must not be in it could be in the part that we did not get.
      if (Buffer.byteLength(text) >= limitBytes) {
        throw new UserError(`the log of Pod ${nameOf(pod)} is longer than ${maxMebibytes} MiB, too long to check`);
      }
      if (isPlaceholderLog(text)) {
        const stand = "to say what it prints instead, annotate the pod with seatrial/logs";
        throw new Failure(
          needsRealNodes(`Pod ${nameOf(pod)} has no log, since its containers never ran`, undefined, [stand]),
        );
      }
      room -= Buffer.byteLength(text);
      if (room < 0)
        throw new UserError(`these logs are longer than ${maxMebibytesInAll} MiB in all, too long to check`);
      texts.push(text);
    }
  }
  return { name: formatQuery(query), text: texts.join("\n") };
}
