// The real engine and client, on plans that a test writes and an API server that lives in memory.
import { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Simulation } from "../../../src/engine/simulation.ts";
import { SuiteRun } from "../../../src/engine/suite.ts";
import { Client } from "../../../src/kube/client.ts";
import { Secrets } from "../../../src/record/secrets.ts";
import { UserError } from "../../../src/util/errors.ts";

const resources = [
  { name: "namespaces", kind: "Namespace", namespaced: false },
  { name: "nodes", kind: "Node", namespaced: false },
  { name: "configmaps", kind: "ConfigMap", namespaced: true },
].map((resource) => ({ ...resource, verbs: ["get", "list", "create", "patch", "delete"] }));

const refusal = (code, message, name) => [
  code,
  { kind: "Status", status: "Failure", code, message, details: { name } },
];

/** Stands in for a Connection. Objects are known as `Kind/name`. It forbids watches, so the engine polls. */
export class MemoryServer {
  objects = new Map();
  /** The accepted requests to delete, in order. */
  deletions = [];
  /** Those whose deletion is refused. */
  undeletable = new Set();
  /** Those that stay after their deletion, until the test removes them from `objects`. */
  lingering = new Set();
  #version = 0;

  waitFor = (shared) => shared;
  serverTime = () => Date.now();

  put(object) {
    const version = String(++this.#version);
    const stored = { ...object, metadata: { ...object.metadata, uid: `uid-${version}`, resourceVersion: version } };
    this.objects.set(`${object.kind}/${object.metadata.name}`, stored);
    return stored;
  }

  async request({ method, path, body }) {
    const [status, value] = this.#answer(method, path.replace(/\?.*/, ""), body && JSON.parse(body));
    return { status, headers: {}, body: JSON.stringify(value) };
  }

  async stream() {
    const [status, value] = refusal(403, "watching is forbidden");
    return { status, headers: {}, body: Readable.from([Buffer.from(JSON.stringify(value))]) };
  }

  #answer(method, path, body) {
    if (path === "/api/v1") return [200, { resources }];
    const [, plural, name] = /^\/api\/v1\/(?:namespaces\/[^/]+\/)?(\w+)(?:\/([^/]+))?$/.exec(path) ?? [];
    const kind = resources.find((resource) => resource.name === plural)?.kind;
    if (!kind) return refusal(404, "the server could not find the requested resource");
    if (method === "GET" && !name) return [200, { items: [...this.objects.values()].filter((o) => o.kind === kind) }];
    const key = `${kind}/${name ?? body.metadata.name}`;
    const found = this.objects.get(key);
    if (method === "POST") return found ? refusal(409, `${key} already exists`) : [201, this.put(body)];
    if (!found) return refusal(404, `${key} not found`, name);
    return method === "DELETE" ? this.#delete(key, found, body) : [200, found];
  }

  #delete(key, found, { preconditions: { uid = found.metadata.uid } = {} }) {
    if (this.undeletable.has(key)) return refusal(403, "it is protected");
    if (uid !== found.metadata.uid) return refusal(409, "Precondition failed: UID");
    this.deletions.push(key);
    if (!this.lingering.has(key)) {
      this.objects.delete(key);
      return [200, { kind: "Status", status: "Success" }];
    }
    Object.assign(found.metadata, { deletionTimestamp: new Date().toISOString(), finalizers: ["example.com/hold"] });
    return [200, found];
  }
}

const common = { timeoutMs: 20_000, onFailure: "stop" };

export const object = (kind, name) => ({ apiVersion: "v1", kind, metadata: { name } });
export const apply = (kind, name, more) => ({ ...common, type: "apply", object: object(kind, name), ...more });

/** An operation that runs the test's own function, which gets the plan's Runtime. */
export const call = (work) => ({
  ...common,
  type: "deferred",
  async build(runtime) {
    await work(runtime);
    return [];
  },
});

export const fail = call(() => Promise.reject(new UserError("it failed")));

/** An operation that lasts until `open()`, or until the run is stopped. */
export function gate() {
  const gate = {};
  const opened = new Promise((resolve) => {
    gate.open = resolve;
  });
  const stopped = (signal) => new Promise((resolve) => signal.addEventListener("abort", resolve));
  return Object.assign(
    gate,
    call(async ({ signal }) => {
      await Promise.race([opened, stopped(signal)]);
      signal.throwIfAborted();
    }),
  );
}

/** A case of one step. Its namespace is `ns-NAME` or `namespace`, or with `namespace: null` one that the run makes up. */
export function caseOf(name, operations = [], { namespace = `ns-${name}`, isSerial, skip, cleanup, ...plan } = {}) {
  const load = async () => ({
    clusters: [undefined],
    steps: [{ name: "only", assertions: 0, try: operations }],
    timeoutMs: 20_000,
    cleanup: { when: "all", timeoutMs: 20_000, ...cleanup },
    showEvents: false,
    ...plan,
  });
  return {
    name,
    group: "t",
    directory: name,
    namespace: { name: namespace ?? undefined, prefix: "t" },
    isSerial,
    skip,
    load,
  };
}

/** Lets the engine do all that it can without time passing. */
export async function settle() {
  for (let turns = 0; turns < 5; turns++) await nextTurn();
}

/** Starts the cases. `finished` gives each one's status by its name. */
export function start(entries, { server = new MemoryServer(), ...options } = {}) {
  const client = new Client(server);
  const own = { server: "memory", client, simulation: new Simulation(client) };
  const nothing = async () => {};
  const events = [];
  const stopping = new AbortController();
  const engine = new SuiteRun(
    { setup: [] },
    {
      runId: "run",
      parallel: 8,
      stepDelayMs: 0,
      signal: stopping.signal,
      secrets: new Secrets(),
      emit: (event) => events.push(event),
      journal: { creating: () => ({ created() {}, keep() {}, gone() {} }) },
      clusters: { own, get: () => own, exists: () => true, watchSecrets: async () => nothing, catchUpSecrets: nothing },
      ...options,
    },
  );
  const ofType = (type) => events.filter((event) => event.type === type);
  const nameOf = (event) => {
    const { name, repetition = "" } = ofType("cases-found")[0].cases[event.case];
    return name + repetition;
  };
  const statuses = () => Object.fromEntries(ofType("case-finished").map((event) => [nameOf(event), event.status]));
  return {
    server,
    statuses,
    finished: engine.runCases(entries).then(statuses),
    stop: () => stopping.abort(new Error("stopped")),
    /** The names of the attempts that have started, once the engine has settled. */
    started: () => settle().then(() => ofType("case-started").map(nameOf)),
    problems: () => ofType("step-finished").flatMap(({ problems }) => problems.map(({ message }) => message)),
    warnings: () => ofType("warning").map(({ message }) => message),
  };
}
