// A feed of a kind with many objects, against a server that pages as Kubernetes does.
import { PassThrough } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { Client } from "../../../src/kube/client.ts";
import { Feed } from "../../../src/monitors/watching/feed.ts";

const startVersion = 5000;
const object = (name, version, isNew) => ({
  metadata: { name, namespace: "n", uid: name, resourceVersion: String(version) },
  isNew,
});

async function start(size, { needsAll = false, isLate = false } = {}) {
  const server = { items: Array.from({ length: size }, (_, i) => object(`o${i}`, i)), sent: 0, watches: [] };
  if (isLate) server.items.push(object("early", 5001, true));
  const resources = [{ kind: "ConfigMap", name: "configmaps", namespaced: true, verbs: ["list", "watch"] }];
  const client = new Client({
    waitFor: (shared) => shared,
    async request({ path }) {
      if (path === "/api/v1") return { status: 200, body: JSON.stringify({ resources }) };
      const query = new URL(path, "http://server").searchParams;
      if (query.get("resourceVersionMatch") === "Exact") {
        const [, name] = query.get("fieldSelector").split("=");
        const items = [{ ...object(name, 1), asOf: query.get("resourceVersion") }];
        return name === "o7" ? { status: 410, body: "{}" } : { status: 200, body: JSON.stringify({ items }) };
      }
      const from = Number(query.get("continue"));
      const to = from + Number(query.get("limit"));
      const items = server.items.slice(from, to);
      server.sent += items.length;
      const remainingItemCount = server.items.length - to;
      const metadata = {
        resourceVersion: "6000",
        ...(remainingItemCount > 0 && { continue: String(to), remainingItemCount }),
      };
      return { status: 200, body: JSON.stringify({ items, metadata }) };
    },
    async stream({ path, signal }) {
      const body = new PassThrough();
      signal.addEventListener("abort", () => body.destroy(signal.reason));
      const send = (type, object) => body.write(`${JSON.stringify({ type, object })}\n`);
      server.watches.push({ from: Number(/resourceVersion=(\d+)/.exec(path)[1]), send });
      return { status: 200, body };
    },
  });
  const scope = {
    clusterSize: "small",
    recentStartVersion: isLate ? undefined : startVersion,
    isNew: ({ isNew }) => isNew === true,
    ifWatched: (_, deliver) => deliver(),
  };
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const told = [];
  const onUpdate = ({ type, object, before }) =>
    told.push(`${type} ${object.metadata.name}${before?.asOf ? ` since ${before.asOf}` : ""}`);
  const options = { client, scope, needsAll, signal: stop.signal, onUpdate, onConnectionChange() {} };
  await new Feed({ apiVersion: "v1", kind: "ConfigMap" }, Promise.resolve(), options).synced();
  const watch = (index) => vi.waitUntil(() => server.watches[index], { timeout: 20_000, interval: 5 });
  const expectTold = (...all) => expect.poll(() => told).toEqual(all);
  return { server, told, watch, expectTold };
}

test("a crowded kind is not read, and yet every change since the run's start is told", async () => {
  const { server, watch, expectTold } = await start(2000);
  const { from, send } = await watch(0);
  expect([from, server.sent]).toEqual([startVersion, 10]);
  send("ADDED", object("new", 5001, true));
  send("MODIFIED", object("o1500", 5002));
  send("MODIFIED", object("o1500", 5003));
  const told = ["created new", "existing o1500", "changed o1500 since 5001", "changed o1500"];
  await expectTold(...told);
  // Its earlier state cannot be read.
  send("DELETED", object("o7", 5004));
  await expectTold(...told, "existing o7", "deleted o7");
});

test.for([2000, 50])("after a gap that leaves %i objects, only what happened in it is told", async (left) => {
  const { server, watch, expectTold } = await start(2000);
  const { send } = await watch(0);
  send("ADDED", object("stays", 5001, true));
  send("ADDED", object("goes", 5002, true));
  server.items = [...server.items.slice(0, left), object("stays", 5001, true), object("leak", 5500, true)];
  send("ERROR", { code: 410 });
  await expectTold("created stays", "created goes", "deleted goes", "created leak");
});

test("a watch that begins late reads the list for what the run has made", async () => {
  const { watch, told } = await start(2000, { isLate: true });
  expect([(await watch(0)).from, told]).toEqual([6000, ["created early"]]);
});

test.for([
  [100, false],
  [2000, true],
])("%i objects are all told, with needsAll %s", async ([size, needsAll]) => {
  expect((await start(size, { needsAll })).told).toHaveLength(size);
});
