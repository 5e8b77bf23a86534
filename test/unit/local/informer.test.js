// The informer, against a server whose watches the test breaks at will.
import { PassThrough } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { Client } from "../../../src/kube/client.ts";
import { Informer } from "../../../src/kube/informer.ts";
import { eventually } from "../../support/processes.js";

const pod = (name, resourceVersion, uid = name) => ({ metadata: { name, namespace: "n", uid, resourceVersion } });

async function start(items, options) {
  const server = { items, version: "10", lists: 0, watches: [] };
  const resources = [{ kind: "Pod", name: "pods", namespaced: true, verbs: ["list", "watch"] }];
  const client = new Client({
    waitFor: (shared) => shared,
    async request({ path }) {
      if (path === "/api/v1") return { status: 200, body: JSON.stringify({ resources }) };
      server.lists++;
      return {
        status: 200,
        body: JSON.stringify({ items: server.items, metadata: { resourceVersion: server.version } }),
      };
    },
    async stream({ path, signal }) {
      const body = new PassThrough();
      signal.addEventListener("abort", () => body.destroy(signal.reason));
      const send = (type, object) => body.write(`${JSON.stringify({ type, object })}\n`);
      server.watches.push({ from: /resourceVersion=(\d+)/.exec(path)[1], body, send });
      return { status: 200, body };
    },
  });
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  const told = [];
  const tell =
    (sign) =>
    ({ metadata }) =>
      told.push(`${sign}${metadata.name}@${metadata.resourceVersion}`);
  const callbacks = { onChange: tell("+"), onDelete: tell("-"), signal: controller.signal, ...options };
  const informer = new Informer(client, { apiVersion: "v1", kind: "Pod" }, callbacks);
  await informer.synced;
  const watch = (index) => vi.waitUntil(() => server.watches[index], { timeout: 20_000, interval: 5 });
  return { server, told, informer, watch };
}

test("a watch that ends is resumed from its last event or bookmark, with no new list", async () => {
  const { server, told, informer, watch } = await start([pod("a", "1")]);
  const first = await watch(0);
  first.send("ADDED", pod("b", "11"));
  first.send("DELETED", pod("a", "12"));
  first.send("BOOKMARK", { metadata: { resourceVersion: "20" } });
  first.body.end();
  expect([first.from, (await watch(1)).from, server.lists]).toEqual(["10", "20", 1]);
  expect(told).toEqual(["+a@1", "+b@11", "-a@12"]);
  expect([informer.get("a", "n"), informer.list("n"), informer.list("other")]).toEqual([
    undefined,
    [pod("b", "11")],
    [],
  ]);
});

test("after an expired watch, only the differences are told", async () => {
  const { server, told, watch } = await start([
    pod("same", "1"),
    pod("changed", "2"),
    pod("gone", "3"),
    pod("reborn", "4"),
  ]);
  told.length = 0;
  server.items = [pod("same", "1"), pod("changed", "21"), pod("reborn", "22", "another"), pod("new", "23")];
  server.version = "30";
  (await watch(0)).send("ERROR", { code: 410, message: "too old" });
  expect((await watch(1)).from).toBe("30");
  expect(told).toEqual(["-gone@3", "+changed@21", "-reborn@4", "+reborn@22", "+new@23"]);
});

test("a silent watch is replaced after a new list", async () => {
  const { server, told } = await start([], { silenceMs: 30 });
  server.items = [pod("missed", "11")];
  await eventually(() => expect(told).toEqual(["+missed@11"]));
});

test("a callback's error is reported, and loses no other object", async () => {
  const onError = vi.fn();
  const { informer } = await start([pod("a", "1"), pod("b", "2")], { onChange: () => JSON.parse("{"), onError });
  expect([informer.list().length, onError.mock.calls.length]).toEqual([2, 2]);
});
