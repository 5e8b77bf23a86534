import { once } from "node:events";
import { createServer } from "node:net";
import { fileURLToPath } from "node:url";
import { describe, expect, inject } from "vitest";
import { run } from "../../../src/process/child.ts";
import { eventually, unique } from "../../support/api.js";
import { bin, configMap, script, test } from "../../support/cli.js";
import { processesWith } from "../../support/processes.js";
import { bare, command, node, writeSuite } from "./support.js";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const passing = { "00-a.yaml": script("true") };

// It dials a pod, a Service, a load balancer and a host of the user's, and then asks for a name.
const dialler = `
  import { execSync } from "node:child_process";
  import { Resolver } from "node:dns/promises";
  import { once } from "node:events";
  import { writeFileSync } from "node:fs";
  import { connect } from "node:net";
  const [pod, service] = JSON.parse(execSync("kubectl get pod/db service/db -o json")).items;
  const hosts = [pod.status.podIP, service.spec.clusterIP, service.status.loadBalancer.ingress[0].ip, "192.0.2.7"];
  const results = [];
  for (const host of hosts) {
    results.push(host + " " + await once(connect(5432, host).resume(), "close").then(() => "reached", ({ code }) => code));
  }
  const resolver = new Resolver({ timeout: 50, tries: 1 });
  resolver.setServers(["192.0.2.53"]);
  await resolver.resolve4("db.default.svc").catch(() => {});
  writeFileSync("results", results.join("\\n"));`;

async function dialInCrowdedNetwork(project, suite, serviceSpec) {
  const metadata = { name: "db" };
  const [pod, service] = ["Pod", "Service"].map((kind) => ({ apiVersion: "v1", kind, metadata }));
  const steps = {
    "00-create.yaml": [
      { ...pod, spec: { containers: [{ name: "db", image: "db:1" }] } },
      { ...service, spec: { type: "LoadBalancer", ports: [{ port: 5432 }], ...serviceSpec } },
    ],
    "00-assert.yaml": [
      { ...pod, status: { phase: "Running" } },
      { ...service, status: { loadBalancer: { ingress: [{ ipMode: "VIP" }] } } },
    ],
    "01-dial.yaml": script(`cd ${project.directory}; touch go; until [ -f results ]; do sleep 0.05; done`),
  };
  const text = `until [ -f go ]; do sleep 0.05; done; "${process.execPath}" dial.mjs && exec sleep 99`;
  const controllers = [{ name: "op", script: text }];
  writeSuite(project, { namespace: "default", nodes: 1, controllers, ...suite }, steps, { "dial.mjs": dialler });
  const args = ["--map-root-user", "--net", process.execPath, here("crowded-network.js"), bin, "test", "--local"];
  const env = { XDG_STATE_HOME: project.path("state"), PATH: `${inject("binDirectory")}:${process.env.PATH}` };
  const { code, output } = await run("unshare", args, { cwd: project.directory, env });
  expect(code, output).toBe(0);
  const [results, reached] = ["results", "reached"].map((name) => project.read(name).split("\n").filter(Boolean));
  return { output, results, reached };
}

describe.concurrent("on a network where every address is a real host", () => {
  test("a controller reaches none by dialling a pod, a Service or a load balancer", async ({ project }) => {
    const { output, results, reached } = await dialInCrowdedNetwork(project);
    const refused = (prefix) => expect.stringMatching(new RegExp(`^${prefix}[.\\d]+ E[A-Z]+$`));
    expect(results).toEqual([refused("229.244"), refused("229.96"), refused("229.18"), "192.0.2.7 reached"]);
    expect(reached).toEqual(["192.0.2.7", "DNS"]);
    expect(output).not.toContain("may reach a real host");
  });

  test("a suite may name a clusterIP in 10.0.0.0/16, which is reached, with a warning", async ({ project }) => {
    const { output, reached } = await dialInCrowdedNetwork(project, {}, { clusterIP: "10.0.0.50" });
    expect(reached).toEqual(["10.0.0.50", "192.0.2.7", "DNS"]);
    expect(output).toContain("may reach a real host");
  });

  test("an isolated controller reaches nothing, whatever the Services' range", async ({ project }) => {
    const suite = { isolateControllers: true, serviceCIDR: "10.96.0.0/16" };
    const { output, results, reached } = await dialInCrowdedNetwork(project, suite, { clusterIP: "10.96.0.50" });
    expect([results[1], results[3]]).toEqual(["10.96.0.50 ENETUNREACH", "192.0.2.7 ENETUNREACH"]);
    expect(reached).toEqual([]);
    expect(output).not.toContain("may reach a real host");
  });
});

describe.concurrent("an isolated controller", () => {
  const isolateControllers = true;
  async function takenPort(onTestFinished) {
    const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());
    return server.address().port;
  }

  test("serves its ports and webhooks, even on a port that is taken outside", async ({ project, onTestFinished }) => {
    const name = unique("isolated");
    const configuration = {
      ...{ apiVersion: "admissionregistration.k8s.io/v1", kind: "MutatingWebhookConfiguration", metadata: { name } },
      webhooks: [
        {
          ...{ name: "stamp.example.com", admissionReviewVersions: ["v1"], sideEffects: "None" },
          clientConfig: { service: { name: "hooks", namespace: "system", path: "/mutate" } },
          objectSelector: { matchLabels: { hook: name } },
          rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE"] }],
        },
      ],
    };
    const metrics = `const { PORT } = process.env; fs.writeFileSync("port", PORT);
      http.createServer((_, reply) => reply.end("served")).listen(PORT, "127.0.0.1")`;
    const controllers = [
      node(metrics, { name: "metrics", ports: ["PORT"], ready: { url: "http://localhost:$PORT/" } }),
      {
        ...{ name: "op", command: `"${process.execPath}"`, args: [here("webhook-server.js")] },
        webhooks: { manifests: "hooks.yaml", port: await takenPort(onTestFinished) },
      },
    ];
    const fetch = `fetch('http://127.0.0.1:$(cat ${project.path("port")})').then((r) => r.text()).then(console.log)`;
    const steps = {
      "00-create.yaml": configMap(name, { colour: "blue" }, { labels: { hook: name } }),
      "00-assert.yaml": configMap(name, { stamp: "mutated" }),
      "01-fetch.yaml": script(`"${process.execPath}" -e "${fetch}" | grep served`),
    };
    writeSuite(project, { isolateControllers, controllers }, steps, { "hooks.yaml": configuration });
    const { code, output } = await project.run(command, bare);
    expect(code, output).toBe(0);
  });

  test("is not ready just because its port is published", async ({ project }) => {
    const controllers = [node("", { ports: ["PORT"], ready: { port: "$PORT", timeout: "500ms" } })];
    writeSuite(project, { isolateControllers, controllers }, passing);
    const { code, output } = await project.run(command, bare);
    expect([code > 0, output]).toEqual([true, expect.stringMatching(/was not ready.*ECONNREFUSED/s)]);
  });

  test("and its namespace end when seatrial is killed", async ({ project }) => {
    const controllers = [{ name: "op", script: "touch started; exec sleep 99" }];
    writeSuite(project, { isolateControllers, controllers }, { "00-a.yaml": script("sleep 99") });
    const { child } = project.start(command, { ...bare, env: { MARK: project.directory } });
    await eventually(() => expect(project.has("started")).toBe(true));
    child.kill("SIGKILL");
    await eventually(() => expect(processesWith("MARK", project.directory)).toEqual([]));
  });

  test("does not start where the system gives no namespace", async ({ project }) => {
    const files = { "tools/unshare": "#!/bin/sh\necho 'unshare failed: Operation not permitted' >&2; exit 1" };
    writeSuite(project, { isolateControllers, controllers: [{ name: "op", script: "touch started" }] }, passing, files);
    const env = { PATH: `${project.path("tools")}:${process.env.PATH}` };
    const { code, output } = await project.run(command, { ...bare, env });
    expect([code, project.has("started")]).toEqual([2, false]);
    expect(output).toMatch(/seatrial\.yaml:\d+.*cannot isolate the controllers: unshare failed: Operation not/s);
  });
});
