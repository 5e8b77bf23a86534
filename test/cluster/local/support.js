// For the tests of the local cluster: a namespace of one's own, and short ways to act in it and look at it.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect, inject, vi } from "vitest";
import { Client } from "../../../src/kube/client.ts";
import { Connection } from "../../../src/kube/connection/connection.ts";
import { loadAccess } from "../../../src/kube/connection/kubeconfig.ts";
import { retry } from "../../../src/kube/retry.ts";
import { run } from "../../../src/process/child.ts";

const apiVersions = {
  Deployment: "apps/v1",
  StatefulSet: "apps/v1",
  DaemonSet: "apps/v1",
  Job: "batch/v1",
  EndpointSlice: "discovery.k8s.io/v1",
  Lease: "coordination.k8s.io/v1",
  StorageClass: "storage.k8s.io/v1",
};

export const eventually = (check) => vi.waitFor(check, { timeout: 90_000, interval: 100 });

export class Space {
  namespace = `local-${randomBytes(4).toString("hex")}`;

  constructor(kubeconfig) {
    this.kubeconfig = kubeconfig;
    this.client = new Client(new Connection(loadAccess({ kubeconfig })));
  }

  async open() {
    await this.create("Namespace", { metadata: { name: this.namespace } });
    return this;
  }

  query = (kind, name) => ({ apiVersion: apiVersions[kind] ?? "v1", kind, name, namespace: this.namespace });
  get = (kind, name) => this.client.get(this.query(kind, name));
  list = async (kind) => (await this.client.list(this.query(kind))).objects;
  delete = (kind, name, options) => this.client.delete(this.query(kind, name), options);
  patch = (kind, name, body, options) =>
    this.client.patch(this.query(kind, name), body, { strategy: "strategic-merge", ...options });
  annotate = (kind, name, settings) => this.patch(kind, name, { metadata: { annotations: injected(settings) } });

  create(kind, body) {
    const { apiVersion } = this.query(kind);
    return retry(30_000, undefined, () => this.client.create(this.query(kind), { apiVersion, kind, ...body }));
  }

  pod = (name, settings, spec) => this.create("Pod", template(settings, spec, { name }));

  /** Gives the object once it matches. */
  until = (kind, name, expected) =>
    eventually(async () => {
      const object = await this.get(kind, name);
      expect(object).toMatchObject(expected);
      return object;
    });

  untilGone = (kind, name) => eventually(async () => expect(await this.get(kind, name)).toBeUndefined());

  untilCondition = (kind, name, condition) =>
    this.until(kind, name, { status: { conditions: expect.arrayContaining([expect.objectContaining(condition)]) } });

  untilReady = (name, kind = "Pod") => this.untilCondition(kind, name, { type: "Ready", status: "True" });
  untilContainer = (name, status) => this.until("Pod", name, { status: { containerStatuses: [status] } });
  untilWaiting = (name, reason, more) => this.untilContainer(name, { state: { waiting: { reason, ...more } } });

  untilEvent = (name, event) =>
    eventually(async () => {
      const events = (await this.list("Event")).filter(({ involvedObject }) => involvedObject.name === name);
      expect(events).toContainEqual(expect.objectContaining(event));
    });

  logPath = (name, query = "") => `/api/v1/namespaces/${this.namespace}/pods/${name}/log?${query}`;
  logs = async (name, query) =>
    (await this.client.connection.request({ method: "GET", path: this.logPath(name, query) })).body;

  async kubectl(words) {
    const cache = mkdtempSync(join(tmpdir(), "kubectl-"));
    const args = [
      "--kubeconfig",
      this.kubeconfig,
      "--cache-dir",
      cache,
      "-n",
      this.namespace,
      ...(words.split?.(" ") ?? words),
    ];
    const { code, output } = await run(join(inject("binDirectory"), "kubectl"), args, { timeoutMs: 60_000 });
    rmSync(cache, { recursive: true });
    return { code, output };
  }

  close = () => this.client.connection.close();
}

export const injected = (settings = {}) =>
  Object.fromEntries(Object.entries(settings).map(([key, value]) => [`seatrial/${key}`, value]));

export const container = (name, more) => ({ name, image: "example.com/app:1", ...more });

export const template = (settings, spec, metadata) => ({
  metadata: { annotations: injected(settings), ...metadata },
  spec: { containers: [container("app")], ...spec },
});

export const workload = (name, spec, podSpec, settings) => ({
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: template(settings, podSpec, { labels: { app: name } }),
    ...spec,
  },
});

export const job = (name, settings, spec, podSpec) => ({
  metadata: { name },
  spec: { backoffLimit: 0, template: template(settings, { restartPolicy: "Never", ...podSpec }), ...spec },
});

/** vitest's `test`, with a `space` in the shared local cluster for each. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads the pattern to learn what a fixture needs
  space: async ({}, use) => {
    const space = await new Space(inject("localKubeconfig")).open();
    await use(space);
    await space.delete("Namespace", space.namespace).finally(space.close);
  },
});
