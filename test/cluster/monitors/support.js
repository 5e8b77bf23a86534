// Runs chosen monitors in this process, confined to one namespace so that tests do not see each other's faults.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect, inject, vi } from "vitest";
import { monitorSettings } from "../../../src/config/monitors.ts";
import { Client } from "../../../src/kube/client.ts";
import { Connection } from "../../../src/kube/connection/connection.ts";
import { loadAccess } from "../../../src/kube/connection/kubeconfig.ts";
import { retry } from "../../../src/kube/retry.ts";
import { builtIns } from "../../../src/monitors/built-in/index.ts";
import { Monitoring } from "../../../src/monitors/framework/lifecycle.ts";
import { now } from "../../../src/util/clock.ts";
import { sharedController } from "../../../src/util/time.ts";
import { unique } from "../../support/api.js";
import { crdOf, crdsPath } from "../../support/crds.js";

export const eventually = (check) => vi.waitFor(check, { timeout: 90_000, interval: 25 });

export class Lab {
  namespace = unique("monitored");
  runId = unique("run");
  events = [];
  #listeners = new Set();
  #storage = mkdtempSync(join(tmpdir(), "monitors-"));
  #undo = [];
  #monitoring;

  constructor(cluster) {
    this.kubeconfig = inject(`${cluster}Kubeconfig`);
    this.client = this.#connect(loadAccess({ kubeconfig: this.kubeconfig }));
  }

  #connect(access) {
    const client = new Client(new Connection(access, { onWarning() {} }));
    this.#undo.push(() => client.connection.close());
    return client;
  }

  emit = (body) => {
    const event = { at: now(), ...body };
    this.events.push(event);
    for (const listener of this.#listeners) listener(event);
  };

  /** `fields` are those of the config. `access` is whom the monitors act as. */
  async start(only, fields = {}, access = loadAccess({ kubeconfig: this.kubeconfig })) {
    const config = { fields: { mode: "enforce", only, namespaces: [this.namespace], ...fields } };
    const settings = await monitorSettings(config);
    const sources = settings.names.map((name) => ({ name, load: builtIns[name] }));
    this.#monitoring = new Monitoring(sources, settings, {
      runId: this.runId,
      client: this.#connect(access),
      access,
      isOwnCluster: false,
      signal: sharedController().signal,
      emit: this.emit,
      listen: (listener) => this.#listeners.add(listener) && (() => this.#listeners.delete(listener)),
      events: () => this.events,
      storageDirectory: this.#storage,
    });
    await this.#monitoring.start();
  }

  /** Gives the results by the names of their checks. */
  async finish() {
    const results = await this.#monitoring.finish();
    this.#monitoring = undefined;
    expect(results.filter(({ name, status }) => name === "runs without error" && status === "failed")).toEqual([]);
    const checks = results.filter(({ name }) => name !== "runs without error");
    return Object.fromEntries(checks.map((result) => [result.name, result]));
  }

  intervals = (lane) => this.events.filter((event) => event.lane === lane);
  untilInterval = (expected) => eventually(() => expect(this.events).toContainEqual(expect.objectContaining(expected)));
  path = (plural, name = "", api = "/api/v1") => `${api}/namespaces/${this.namespace}/${plural}/${name}`;

  create(path, body, manager = "test") {
    return retry(30_000, undefined, () => this.client.send("POST", `${path}?fieldManager=${manager}`, { body }));
  }

  /** For what does not go with the namespace. */
  async createForNow(path, body, manager) {
    const object = await this.create(path, body, manager);
    this.#undo.unshift(() => this.delete(`${path}/${object.metadata.name}`).catch(() => {}));
    return object;
  }

  patch(path, body, manager = "test") {
    const contentType = "application/merge-patch+json";
    return this.client.send("PATCH", `${path}?fieldManager=${manager}`, { body, contentType });
  }

  delete = (path) => this.client.send("DELETE", path);

  /** Installs a kind Widget in a group of its own. Gives the path of a widget by name and version. */
  async widgets(versions, plural = "widgets") {
    const group = `${this.namespace}.example.com`;
    await this.createForNow(crdsPath, crdOf(group, "Widget", { plural, versions }));
    await eventually(() => this.client.discovery.find({ apiVersion: `${group}/v1`, kind: "Widget" }));
    const path = (name, version = "v1") => this.path(plural, name, `/apis/${group}/${version}`);
    const create = (name, more) =>
      eventually(() => this.create(path(), { apiVersion: `${group}/v1`, kind: "Widget", metadata: { name }, ...more }));
    return { group, path, create };
  }

  async open() {
    const metadata = { name: this.namespace };
    await this.createForNow("/api/v1/namespaces", { metadata });
    return this;
  }

  async close() {
    await this.#monitoring?.finish();
    for (const undo of this.#undo) await undo();
    rmSync(this.#storage, { recursive: true });
  }
}

export const messagesOf = ({ findings }) => findings.map(({ message }) => message);

const labOn =
  (cluster) =>
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads the pattern to learn what a fixture needs
  async ({}, use) => {
    const lab = await new Lab(cluster).open();
    await use(lab);
    await lab.close();
  };

/** `lab` is on the local cluster. `bare` has no controllers, so a test can write any status. */
export const test = base.extend({ lab: labOn("local"), bare: labOn("bare") });
