// Paging and the list-and-watch loop, against a server that pages as the API server does.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Sources } from "../../../src/engine/wait/sources.ts";
import { Client } from "../../../src/kube/client.ts";
import { listAndWatch } from "../../../src/kube/reflector.ts";
import { serve } from "../../unit/connection/support.js";

// The loop's delays are noted and not waited for.
const delays = vi.hoisted(() => new Map());
vi.mock("../../../src/util/time.ts", async (original) => {
  const time = await original();
  const sleep = (ms, signal) => time.sleep(delays.get(signal)?.push(ms) ? 1 : ms, signal);
  return { ...time, sleep };
});

const pods = { apiVersion: "v1", kind: "Pod", namespace: "n" };
const pod = (name, resourceVersion = "1", labels = {}) => ({ metadata: { name, resourceVersion, labels } });
const podsOf = (length) => Array.from({ length }, (_, i) => pod(`p${i}`));
const namesOf = ({ objects }) => objects.map(({ metadata }) => metadata.name);
const status = (code, reason) => ({ kind: "Status", code, reason, message: `failed with ${code}` });

/** `override` gets the request's parameters and the response, and may return another body. */
async function cluster(items, override = () => {}) {
  const requests = [];
  const resources = [{ kind: "Pod", name: "pods", namespaced: true, verbs: ["get", "list", "watch"] }];
  const server = await serve("h2", ({ url }, response) => {
    const { pathname, searchParams } = new URL(url, "https://server");
    if (pathname === "/api/v1") return response.end(JSON.stringify({ resources }));
    const asked = { ...Object.fromEntries(searchParams), ...(!pathname.endsWith("/pods") && { get: "1" }) };
    requests.push(asked);
    let body = override(asked, response);
    if (!body && asked.watch) return response.writeHead(200);
    const start = Number(asked.continue ?? 0);
    const end = start + Number(asked.limit ?? Infinity);
    const metadata = { resourceVersion: "10", ...(end < items.length && { continue: String(end) }) };
    body ??= asked.get ? items[0] : { items: items.slice(start, end), metadata };
    return response.writeHead(body.code ?? 200).end(JSON.stringify(body));
  });
  return { client: new Client(server.connect()), requests, server };
}

function run(client, query, options) {
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  const seen = { lists: [], events: [], failures: [], delays: [] };
  delays.set(controller.signal, seen.delays);
  void listAndWatch(client, query, {
    signal: controller.signal,
    onList: (listing) => seen.lists.push(namesOf(listing)),
    onEvent: ({ type, object }) => seen.events.push(`${type} ${object.metadata.name}`),
    onError: (_error, listFailures) => seen.failures.push(listFailures),
    ...options,
  });
  return seen;
}

const until = (condition) => vi.waitUntil(condition, { timeout: 20_000, interval: 5 });

describe("a list", () => {
  test("is read in pages of 500", async () => {
    const { client, requests } = await cluster(podsOf(1001));
    const listing = await client.list(pods);
    expect([namesOf(listing), listing.version, listing.next]).toEqual([
      namesOf({ objects: podsOf(1001) }),
      "10",
      undefined,
    ]);
    expect(requests).toEqual([{ limit: "500" }, { limit: "500", continue: "500" }, { limit: "500", continue: "1000" }]);
  });

  test("with a limit is one page", async () => {
    const { client } = await cluster(podsOf(3));
    const listing = await client.list(pods, undefined, 2);
    expect([namesOf(listing), listing.next]).toEqual([["p0", "p1"], "2"]);
  });

  test("goes on past an empty page", async () => {
    const empty = { items: [], metadata: { resourceVersion: "10", continue: "1" } };
    const { client } = await cluster(podsOf(2), (asked) => (asked.continue ? undefined : empty));
    expect(namesOf(await client.list(pods))).toEqual(["p1"]);
  });

  test("is read whole, and only once, after its continue token has expired", async () => {
    const { client, requests } = await cluster(podsOf(600), (asked) => asked.continue && status(410, "Expired"));
    expect(namesOf(await client.list(pods))).toEqual(namesOf({ objects: podsOf(600) }));
    expect(requests.at(-1)).toEqual({});
  });

  test.for([
    ["fails", status(500), "failed with 500"],
    ["names itself as the next", { items: [], metadata: { continue: "500" } }, "repeats a page"],
  ])("is an error if a later page %s", async ([, page, message]) => {
    const { client } = await cluster(podsOf(600), (asked) => asked.continue && page);
    await expect(client.list(pods)).rejects.toThrow(message);
  });
});

describe("the list-and-watch loop", () => {
  test("watches from the version of a paged list", async () => {
    const { client, requests } = await cluster(podsOf(501));
    const seen = run(client, pods);
    await until(() => requests.length === 3);
    expect([seen.lists[0].length, requests[2]]).toMatchObject([501, { watch: "1", resourceVersion: "10" }]);
  });

  test("backs off from a failing list as client-go does, and starts over once one succeeds", async () => {
    let lists = 0;
    const { client } = await cluster([], ({ watch }) =>
      watch ? status(410) : ++lists === 9 ? undefined : status(504),
    );
    const seen = run(client, pods);
    await until(() => seen.delays.length >= 10);
    expect(seen.failures.slice(0, 10)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 0, 1]);
    for (const [i, ms] of [800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000, 25, 800].entries()) {
      expect(seen.delays[i]).toBeGreaterThanOrEqual(ms);
      expect(seen.delays[i]).toBeLessThan(2 * ms);
    }
  });

  test("retries quickly for a step that waits", async () => {
    const { client } = await cluster([], () => status(504));
    const seen = run(client, pods, { isUrgent: true });
    await until(() => seen.delays.length >= 7);
    expect(seen.delays.slice(0, 7)).toEqual([25, 50, 100, 200, 400, 500, 500]);
  });

  test("retries quickly while it cannot connect", async () => {
    const { client, server } = await cluster([]);
    server.server.on("connection", (socket) => socket.destroy());
    const seen = run(client, pods);
    await until(() => seen.delays.length >= 8);
    expect(seen.delays.slice(0, 8)).toEqual([25, 50, 100, 200, 400, 800, 1000, 1000]);
  });

  test("polls for a step whose user may only get the object", async () => {
    const { client, requests } = await cluster([pod("a")], ({ get }) => (get ? undefined : status(403)));
    const seen = run(client, { ...pods, name: "a" }, { isUrgent: true });
    await until(() => seen.lists.length >= 3);
    expect([seen.lists[2], seen.failures, requests.filter(({ get }) => !get).length]).toEqual([["a"], [], 1]);
  });

  test("starts from a given version, and reports an object that leaves the selector as deleted", async () => {
    let stream;
    const { client, requests } = await cluster([], (_asked, response) => {
      stream = response;
    });
    const seen = run(client, { ...pods, labels: { app: "web" } }, { from: "7" });
    await until(() => stream);
    for (const [type, object] of [
      ["ADDED", pod("a", "8", { app: "web" })],
      ["BOOKMARK", pod(undefined, "9")],
      ["MODIFIED", pod("a", "10")],
    ]) {
      stream.write(`${JSON.stringify({ type, object })}\n`);
    }
    await until(() => seen.events.length === 2);
    expect([seen.events, requests]).toMatchObject([["ADDED a", "DELETED a"], [{ resourceVersion: "7" }]]);
  });
});

test("an event on a shared watch changes only the answers that it concerns, and no earlier snapshot", () => {
  const named = podsOf(16).map(({ metadata }) => ({ ...pods, name: metadata.name }));
  const labelled = { ...pods, labels: { app: "web" } };
  const sources = new Sources([...named, labelled]);
  const [source] = sources.of(named);
  const live = new Map();
  sources.store(live, source, { objects: podsOf(16), version: "1" });
  const before = new Map(live);
  const changed = pod("p3", "2", { app: "web" });
  expect(sources.apply(live, source, { type: "MODIFIED", object: changed })).toEqual([labelled, named[3]]);
  const answers = (snapshot) => [labelled, named[3]].map((query) => snapshot.get(query).objects);
  expect([answers(live), live.get(source).version]).toEqual([[[changed], [changed]], "2"]);
  expect(live.get(named[4])).toBe(before.get(named[4]));
  expect(answers(before)).toEqual([[], [pod("p3")]]);
  sources.apply(live, source, { type: "MODIFIED", object: pod("p3", "3") });
  expect(answers(live)).toEqual([[], [pod("p3", "3")]]);
});
