// A controller that runs as a local process, beside a real node.
import { once } from "node:events";
import { createServer } from "node:net";
import { fileURLToPath } from "node:url";
import { describe, expect } from "vitest";
import { unique } from "../../support/api.js";
import { configMap, script, test, v1 } from "../../support/cli.js";
import { ordinaryUid } from "../../support/ordinary-user.js";
import { command, node, writeSuite } from "../controllers/support.js";
import { service, webPod } from "./support.js";

const onNode = { cluster: "node" };
const suite = { timeout: 90, skipDelete: false };

/** Writes what it is to `seen`, with what it gets from each URL that it finds in `ask`. */
const fetcher = node(`const fs = require("fs");
setInterval(async () => {
  if (!fs.existsSync("ask")) return;
  const get = (url) => fetch(url, { signal: AbortSignal.timeout(2000) }).then((r) => r.text(), (e) => e.cause?.code);
  const answers = await Promise.all(fs.readFileSync("ask", "utf8").trim().split(" ").map(get));
  fs.writeFileSync("seen.new", JSON.stringify({ uid: process.getuid(), answers }));
  fs.renameSync("seen.new", "seen");
}, 200)`);

const asking = (urls, until) =>
  script(`echo ${urls} > ../../ask; until grep -qs ${until} ../../seen; do sleep 0.1; done; cp ../../seen ../../got`);

async function hostServer(onTestFinished) {
  const server = createServer((socket) =>
    socket.on("error", () => {}).once("data", () => socket.end("HTTP/1.0 200 OK\r\n\r\nhost")),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}/`;
}

describe.concurrent("its network", () => {
  test.for([[["--containers"]], [[]]])("is the node's, with %j", async ([flags], { project, onTestFinished }) => {
    const urls = `http://web.$NAMESPACE.svc.cluster.local/ http://web.$NAMESPACE/ ${await hostServer(onTestFinished)}`;
    const steps = { "00-web.yaml": [webPod("web"), service("web")], "01-ask.yaml": asking(urls, "'web.*web'") };
    const result = await writeSuite(project, { ...suite, controllers: [fetcher] }, steps).run(
      [...command, ...flags],
      onNode,
    );
    expect(result.code, result.output).toBe(0);
    expect(JSON.parse(project.read("got"))).toEqual({ uid: ordinaryUid, answers: ["web\n", "web\n", "ECONNREFUSED"] });
  });

  test("is the host's with isolateControllers: false", async ({ project, onTestFinished }) => {
    const steps = { "00-ask.yaml": asking(await hostServer(onTestFinished), "host") };
    const fields = { ...suite, controllers: [fetcher], isolateControllers: false };
    const result = await writeSuite(project, fields, steps).run(command, onNode);
    expect(result.code, result.output).toBe(0);
    expect(JSON.parse(project.read("got")).answers).toEqual(["host"]);
  });
});

const server = fileURLToPath(new URL("../controllers/webhook-server.js", import.meta.url));

test.concurrent.for([
  ["a free port", {}, undefined],
  ["a fixed port", { port: 9443 }, undefined],
  ["the host's network", {}, false],
])("the API server calls its webhook on %s", async ([, webhooks, isolateControllers], { project }) => {
  const name = unique("hook");
  const hook = {
    name: "colours.example.com",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { service: { name: "webhook-service", namespace: "system", path: "/validate" } },
    objectSelector: { matchLabels: { hook: name } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE"] }],
  };
  const kind = { apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingWebhookConfiguration" };
  const coloured = (colour) => configMap(colour, { colour }, { labels: { hook: name } });
  const steps = {
    "00-reject.yaml": v1.testStep({ reject: [{ object: coloured("red"), message: "red is not allowed" }] }),
    "01-create.yaml": coloured("blue"),
  };
  const controller = { name: "op", command: `"${process.execPath}"`, args: [server] };
  const controllers = [{ ...controller, webhooks: { manifests: "hook.yaml", ...webhooks } }];
  const files = { "hook.yaml": { ...kind, metadata: { name }, webhooks: [hook] } };
  const result = await writeSuite(project, { ...suite, controllers, isolateControllers }, steps, files).run(
    command,
    onNode,
  );
  expect(result.code, result.output).toBe(0);
});
