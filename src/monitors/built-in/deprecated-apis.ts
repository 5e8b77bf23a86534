import { ApiError, hasStatus } from "../../kube/errors.ts";
import type { RunEvent } from "../../record/events.ts";
import { messageOf } from "../../util/errors.ts";
import { withTimeout } from "../../util/time.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";

/** The server's metric says only that an API was used since the server started, and not by whom. */
interface Reading {
  /** `example.com/v1beta1 widgets`, with the release that removes it, if that is known. */
  used: Map<string, string>;
  process: string | undefined;
}

const answerMs = 10_000;
// The metrics are megabytes long, so reading them would slow a shorter run noticeably.
const minWorthReadingMs = 3000;
const warning = /(?:Warning|the server says): (\S+ \w+ is deprecated.*)/gm;
// Kubernetes' own controllers use it.
const usedByKubernetes = "v1 endpoints";
const madeByControllers = { apiVersion: "v1", kind: "ConfigMap", namespace: "default", name: "kube-root-ca.crt" };

export function deprecatedApis(context: BuiltInContext): BuiltIn {
  const { host, settings, scope, cases, recorder } = context;
  const warned = new Set<string>();
  const startedAt = context.now();
  let baseline: Promise<Reading | string> | undefined;
  let latest: Promise<Reading | string> | undefined;

  const read = () =>
    withTimeout(answerMs, host.signal, async (signal) => {
      const { status, body } = await host.client.connection.request({ method: "GET", path: "/metrics", signal });
      if (status !== 200) throw new ApiError(status, body);
      return parseMetrics(body);
    }).catch((error) =>
      hasStatus(error, 403) ? "this user may not read /metrics" : `cannot read /metrics: ${messageOf(error)}`,
    );
  const isWorthReading = () =>
    settings.isEnforced || cases.hasRemovedNamespace(scope) || context.now() - startedAt >= minWorthReadingMs;

  const readBaseline = async () => {
    await scope.surveyed;
    if (scope.clusterSize === "large" && !settings.isEnforced)
      return "a large cluster's metrics are read only under enforce";
    return host.isOwnCluster ? { used: new Map(), process: undefined } : read();
  };

  /** The garbage collector watches each kind in its preferred version, and a namespace is emptied in that version. */
  const isWatchedByKubernetes = (apiVersion: string, plural: string) =>
    withTimeout(answerMs, host.signal, async (signal) => {
      const { discovery } = host.client;
      const used = (await discovery.resources(apiVersion, signal)).find((one) => one.plural === plural);
      const preferred = used && (await discovery.findInAnyVersion(used, signal));
      return preferred?.apiVersion === apiVersion && (await host.client.get(madeByControllers, signal)) !== undefined;
    });

  const onEvent = (event: RunEvent) => {
    if (event.type === "case-started") latest = undefined;
    // The metrics are read while the namespaces go.
    const isWindingDown = event.type === "step-started" && event.role === "cleanup" && cases.areAllEnding;
    if (isWindingDown && !settings.isEnforced)
      latest = baseline?.then((one) => (typeof one === "string" ? one : read()));
    const text = event.type === "warning" ? event.message : event.type === "log" ? event.text : "";
    if (!text.includes(" is deprecated")) return;
    for (const [, said = ""] of text.matchAll(warning)) {
      const [name = "", kind = ""] = said.split(" ");
      const locator = { name, kind };
      if (!warned.has(name)) mark(name, said, event.at, locator);
      warned.add(name);
      recorder.finding({ key: said, message: `a test used a deprecated API: ${said}`, from: event.at, locator });
    }
  };

  const mark = (subject: string, message: string, at: number, locator: Record<string, string>) =>
    context.mark(at, { lane: "events", subject, level: "warning", reason: "DeprecatedAPI", message, locator });

  return {
    checks: [{ name: "no deprecated API is used", heading: "a deprecated API was used" }],
    async startCollection() {
      context.listen(onEvent);
      const begin = () => {
        baseline = readBaseline();
        return baseline;
      };
      if (settings.isEnforced) await begin();
      else context.background(context.watches.deferredStart.then(begin));
    },
    async collectData(_, run) {
      const before = latest || isWorthReading() ? await baseline : undefined;
      if (typeof before !== "object") return context.inconclusive(before ?? "/metrics is not read in so short a run");
      const after = await (latest ?? read());
      if (typeof after === "string") return context.inconclusive(after);
      if (before.process && before.process !== after.process) {
        return context.inconclusive(
          "the API server was restarted, or is one of several, so its metrics cannot be compared",
        );
      }
      for (const [api, removal] of after.used) {
        const [name = "", resource = ""] = api.split(" ");
        if (before.used.has(api) || warned.has(name) || api === usedByKubernetes) continue;
        if (await isWatchedByKubernetes(name, resource).catch(() => false)) {
          context.inconclusive(`${api} is deprecated, but Kubernetes itself uses it, as the preferred version`);
          continue;
        }
        const message = `something used the deprecated API ${api}${removal && `, which Kubernetes ${removal} removes`}`;
        const locator = { name, resource };
        mark(name, message, run.to, locator);
        if (scope.isClusterShared) context.inconclusive(`${message}, but another run shared the cluster`);
        else recorder.finding({ message, from: run.from, to: run.to, locator });
      }
    },
  };
}

function parseMetrics(text: string): Reading {
  const used = new Map<string, string>();
  for (const [, labels = ""] of text.matchAll(/\napiserver_requested_deprecated_apis\{(.*)\} 1/g)) {
    const label = (name: string) => new RegExp(`(?:^|,)${name}="([^"]*)"`).exec(labels)?.[1] ?? "";
    const apiVersion = [label("group"), label("version")].filter(Boolean).join("/");
    used.set(`${apiVersion} ${label("resource")}`, label("removed_release"));
  }
  return { used, process: /\nprocess_start_time_seconds (\S+)/.exec(text)?.[1] };
}
