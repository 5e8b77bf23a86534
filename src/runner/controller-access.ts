// How one controller reaches the cluster: with its own rights, through a proxy that tells the run what it does.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ProcessCoverage } from "../coverage/processes.ts";
import { stringifyJson } from "../data/json.ts";
import { groupOf } from "../data/objects.ts";
import type { Problem } from "../data/problem.ts";
import { Activity } from "../diagnose/activity.ts";
import { describeRefusal } from "../diagnose/causes/refused.ts";
import { readManifests } from "../formats/common/manifests.ts";
import type { Access } from "../kube/connection/access.ts";
import { kubeconfigText } from "../kube/connection/kubeconfig.ts";
import { Binding } from "../operator/rights/bind.ts";
import type { Grant } from "../operator/rights/grants.ts";
import { grantsIn } from "../operator/rights/grants.ts";
import type { Controller } from "../plan/controllers.ts";
import { privateDirectory } from "../process/reaper.ts";
import { missingPermission } from "../proxy/effects.ts";
import { FaultInjector } from "../proxy/faults/injector.ts";
import { TrafficRecorder } from "../proxy/recorder.ts";
import { type ApiProxy, startProxy } from "../proxy/server.ts";
import type { SeenRequest, TrafficListener } from "../proxy/traffic.ts";
import { now } from "../util/clock.ts";
import { withTimeout } from "../util/time.ts";
import { shorten } from "../util/words.ts";
import { cannedExec } from "./canned-exec.ts";
import type { Connected } from "./connect.ts";
import type { Session } from "./session.ts";

export interface AccessSettings {
  /** The suite's own, if it has one. */
  namespace?: string;
  /** The most writes to one object in ten seconds that are no hot loop. */
  maxWrites: number;
  /** Kills a controller, and starts it again. */
  crash(name: string): Promise<void>;
  coverage?: ProcessCoverage;
}

const maxRecordedCharacters = 16 * 2 ** 20;
const maxRecordedLine = 16 * 1024;

export class ControllerAccess {
  readonly activity: Activity;
  readonly faults: FaultInjector;
  readonly #recorder: TrafficRecorder;
  readonly #warned = new Set<string>();
  readonly #kubeconfig = join(privateDirectory("controller"), "kubeconfig");
  #binding?: Binding;
  #proxy?: ApiProxy;
  /** What the proxy was started for. */
  #rights?: string;
  #room = maxRecordedCharacters;
  #linesLeftOut = 0;

  constructor(
    private readonly name: string,
    private readonly session: Session,
    private readonly cluster: Connected,
    private readonly settings: AccessSettings,
  ) {
    this.activity = new Activity(name, true, settings.maxWrites);
    this.#recorder = new TrafficRecorder(name, session.emit);
    this.faults = new FaultInjector(name, {
      client: cluster.clusters.own.client,
      crash: () => settings.crash(name),
      listsFromCache: () => this.activity.listsFromCache,
      warn: session.warn,
    });
  }

  /** Before each start of the controller. Gives its kubeconfig. */
  async connect({ rbac }: Controller, signal: AbortSignal): Promise<string> {
    const { config, emit, log, warn } = this.session;
    const { clusters, journal, access } = this.cluster;
    this.activity.forgetProcess();
    this.#warned.clear();
    await this.faults.beforeStart(signal);
    const manifests =
      rbac && (await readManifests(rbac.path, { source: rbac.source, signal, offline: config.offline }));
    const rights = rbac && manifests && { ...grantsIn(manifests, rbac), homes: rbac.namespaces };
    if (JSON.stringify(rights ?? null) === this.#rights) return this.#kubeconfig;
    await this.close();
    let target = access;
    if (rights) {
      const { namespace } = this.settings;
      this.#binding = new Binding({
        ...{ client: clusters.own.client, access, warn, homes: rights.homes },
        ...{ namespace: namespace ?? "default", isCasesNamespace: namespace !== undefined },
        creating: (query) => journal.creating(clusters.own, query, {}),
      });
      const { access: own, rules } = await this.#binding.create(rights.account, rights.grants, signal);
      target = own;
      this.activity.rbacFile = rights.grants.toSorted((a, b) => sizeOf(b) - sizeOf(a))[0]?.source.file;
      emit({ type: "controller-rights", controller: this.name, user: `${own.user.as}`, rules });
      log(
        `the controller ${this.name} runs as the ServiceAccount ${rights.account.name}, with the rights of ${rbac.path}`,
      );
    } else {
      emit({ type: "controller-rights", controller: this.name, user: access.user.as ?? "the run's own user" });
      log(`the controller ${this.name} runs with the run's own rights, so its RBAC is not tested`);
    }
    await this.#serve(target);
    this.#rights = JSON.stringify(rights ?? null);
    return this.#kubeconfig;
  }

  onOutput(lines: string[]): void {
    this.activity.log.read(lines, now());
    if (this.#room <= 0) {
      this.#linesLeftOut += lines.length;
      return;
    }
    // Masked first, since part of a secret would escape masking.
    const cut = (line: string) =>
      line.length > maxRecordedLine ? shorten(this.session.secrets.hideIn(line), maxRecordedLine) : line;
    const kept = lines.map(cut);
    this.#room -= kept.reduce((sum, line) => sum + line.length + 32, 0);
    this.session.emit({ type: "controller-output", controller: this.name, lines: kept });
  }

  /** A cache that RBAC starves works late or never, though a suite may be too patient to notice. */
  async starvedCaches(): Promise<Problem[]> {
    const refused = this.activity
      .refusedInformers()
      .filter(({ request, count }) => request.verb === "watch" || count > 1);
    if (refused.length === 0) return [];
    const { discovery } = this.cluster.clusters.own.client;
    const served = await withTimeout(10_000, undefined, (signal) => discovery.allResources(signal)).catch(() => []);
    const causes = refused
      // RBAC also refuses a look for a kind that the cluster lacks.
      .filter(({ request }) =>
        served.some((one) => one.plural === request.resource && groupOf(one.apiVersion) === request.group),
      )
      .map((refusal) => describeRefusal(this.activity, refusal));
    return [...new Map(causes.map(({ key, lines }) => [key, lines])).values()].map(([message = "", ...notes]) => ({
      message,
      notes,
    }));
  }

  async close(): Promise<void> {
    await this.#proxy?.close();
    this.#recorder.flush();
    await this.#binding?.remove();
    this.#proxy = this.#binding = this.#rights = undefined;
    if (this.#linesLeftOut === 0) return;
    this.session.emit({ type: "controller-output", controller: this.name, lines: [], leftOut: this.#linesLeftOut });
    this.#linesLeftOut = 0;
  }

  async #serve(target: Access): Promise<void> {
    const { secrets } = this.session;
    const { coverage } = this.settings;
    const own: TrafficListener = {
      onAllowed: (request) => coverage?.noteRequest(this.name, request.verb, request),
      onDelivery: (delivery) => coverage?.noteRequest(this.name, "see", delivery),
      onSecret: (secret) => secrets.learnFrom(secret),
      onRequest: (request) => {
        coverage?.noteRequest(this.name, request.verb, request);
        this.#warnOfMissingRule(request);
        this.session.controllers?.onRequest(this.name, request);
      },
    };
    const listeners = [own, this.activity, this.#recorder, this.faults];
    const onExec = await cannedExec(this.name, this.session, this.cluster);
    this.#proxy = await startProxy(target, listeners, (value) => secrets.add(value), this.faults, onExec);
    writeFileSync(this.#kubeconfig, kubeconfigText(this.#proxy.access), { mode: 0o600 });
  }

  #warnOfMissingRule(request: SeenRequest): void {
    const missing = request.code === 403 && missingPermission(request.message ?? "");
    // client-go tries to stream its first list, so a cache with neither right is refused both.
    const key = missing && `${request.isInformer || missing.verb} ${missing.group} ${missing.resource}`;
    if (!key || this.#warned.has(key)) return;
    this.#warned.add(key);
    this.session.warn(describeRefusal(this.activity, { request, count: 1, from: request.from }).lines.join("\n"));
  }
}

const sizeOf = ({ rules = [] }: Grant) => stringifyJson(rules).length;
