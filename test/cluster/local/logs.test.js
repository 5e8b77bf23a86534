import { once } from "node:events";
import { get } from "node:https";
import { expect } from "vitest";
import { loadAccess } from "../../../src/kube/connection/kubeconfig.ts";
import { container, eventually, test } from "./support.js";

test.concurrent("kubectl logs gives the injected lines, or says that nothing ran", async ({ space }) => {
  await space.pod("p", { "logs.app": "one\r\ntwo\r\nthrée" }, { containers: [container("app"), container("other")] });
  await space.untilReady("p");
  expect(await space.kubectl("logs p -c app")).toEqual({ code: 0, output: "one\ntwo\nthrée\n" });
  expect(await space.logs("p", "container=other")).toBe(
    "seatrial: the node is simulated, so example.com/app:1 did not run\n",
  );
  const logs = (query) => space.logs("p", `container=app&${query}`);
  expect(await logs("tailLines=2")).toBe("two\nthrée\n");
  expect(await logs("tailLines=0")).toBe("");
  expect(await logs("limitBytes=5&follow=true")).toBe("one\nt");
  expect(await logs("tailLines=1&timestamps=true")).toMatch(/^\d{4}-[\d-]+T[\d:]+\.\d{9}Z thrée\n$/);
  expect(await logs("sinceSeconds=3600")).toBe("one\ntwo\nthrée\n");
  expect(await logs("sinceTime=2999-01-01T00:00:00Z")).toBe("");
  expect(await logs("previous=true")).toContain("previous terminated container");
});

test.concurrent("a follower gets added lines until the container ends, and they are then the previous log", async ({
  space,
}) => {
  await space.pod("p", { logs: "one" });
  await space.untilReady("p");
  const { body } = await space.client.connection.stream({ method: "GET", path: space.logPath("p", "follow=true") });
  let text = "";
  const ended = once(
    body.on("data", (chunk) => (text += chunk)),
    "end",
  );
  await space.annotate("Pod", "p", { logs: "one\ntwo" });
  await eventually(() => expect(text).toBe("one\ntwo\n"));
  await space.patch("Pod", "p", { spec: { containers: [container("app", { image: "app:2" })] } });
  await ended;
  await space.untilContainer("p", { ready: true, restartCount: 1 });
  await space.annotate("Pod", "p", { logs: "one\ntwo\nthree" });
  expect(await space.logs("p", "previous=true")).toBe("one\ntwo\n");
  await eventually(async () => expect(await space.logs("p")).toBe("one\ntwo\nthree\n"));
});

test.concurrent("a container that has not started has no log, and exec is refused", async ({ space }) => {
  await Promise.all([space.pod("p"), space.pod("unpulled", { fault: "image-pull" })]);
  await space.untilWaiting("unpulled", "ImagePullBackOff");
  expect(await space.logs("unpulled")).toContain("is waiting to start: trying and failing to pull image");
  await space.untilReady("p");
  expect(await space.kubectl("exec p -- true")).toEqual({
    code: 1,
    output: expect.stringContaining("exec needs a real cluster: this node is simulated"),
  });
});

test.concurrent("the kubelet's port serves no one but the API server", async ({ space }) => {
  await space.pod("p");
  const { spec } = await space.untilReady("p");
  const port = (await space.get("Node", spec.nodeName)).status.daemonEndpoints.kubeletEndpoint.Port;
  const { user } = loadAccess({ kubeconfig: space.kubeconfig });
  const pem = (field) => Buffer.from(user[field], "base64");
  for (const identity of [{}, { cert: pem("client-certificate-data"), key: pem("client-key-data") }]) {
    const path = `/containerLogs/${space.namespace}/p/app`;
    const request = get({ host: "127.0.0.1", port, path, rejectUnauthorized: false, ...identity });
    await expect(once(request, "response")).rejects.toThrow(/certificate required|socket hang up|ECONNRESET/);
  }
  expect(await space.logs("p")).toContain("did not run");
});
