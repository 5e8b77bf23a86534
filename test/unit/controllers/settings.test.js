import { describe, expect } from "vitest";
import { readSuiteFile } from "../../../src/config/read-suite.ts";
import { toControllers } from "../../../src/operator/controllers.ts";
import { readConfigurations } from "../../../src/operator/webhooks/configurations.ts";
import { test, v1 } from "../../support/cli.js";

function read(project, suite) {
  project.write({ "seatrial.yaml": typeof suite === "string" ? suite : v1.testSuite({ testDirs: ["t"], ...suite }) });
  const { fields, positions } = readSuiteFile(project.path("seatrial.yaml"), undefined, () => {});
  return toControllers({ ...fields, positions });
}

const context = { namespace: "ns", kubeconfig: "/config", path: "/bin:/usr/bin" };
const op = (more) => ({ name: "op", command: "true", ...more });

test("variables reach the command, args, env and readiness, and an arg stays one word", ({ project }) => {
  const entry = op({
    command: "echo --port=$PORT 'a b'",
    args: ["$ADDRESS c", "$$PORT"],
    env: { ADDRESS: "127.0.0.1:${PORT}" },
    ready: { url: "http://$ADDRESS/readyz", port: "$PORT", lease: "leader" },
  });
  const { argv, env, ready } = read(project, { controllers: [entry] })[0].prepare(context, { PORT: "81" });
  expect(argv).toEqual(["echo", "--port=81", "a b", "127.0.0.1:81 c", "$PORT"]);
  expect(env).toMatchObject({ KUBECONFIG: "/config", NAMESPACE: "ns", PORT: "81", ADDRESS: "127.0.0.1:81" });
  expect(ready).toMatchObject({ port: 81, lease: { namespace: "ns", name: "leader" } });
  expect(ready.url.href).toBe("http://127.0.0.1:81/readyz");
});

test.for([
  [[{ command: "true" }], "needs a name"],
  [[{ name: "op" }], "needs a command or a script"],
  [[op({ script: "true" })], "not both"],
  [[op({ name: "../op" })], "letters, digits"],
  [[op(), op({ name: "OP" })], "two controllers are named OP"],
  [[op({ ports: ["A"] }), op({ name: "b", ports: ["A"] })], "A is already a port of the controller op"],
  [[op({ ports: ["8080"] })], "the name of a variable"],
  [[op({ webhooks: {} }), op({ name: "b", webhooks: {} })], "both serve webhooks"],
  [[op({ webhooks: { port: 70000 } })], "from 1 to 65535"],
  [[op({ ready: { timeout: "soon" } })], "must be a duration"],
  [[op({ ready: { url: "localhost:8081" } })], "is not an http or https URL"],
  [[op({ ready: { url: "http://127.0.0.1:$MISSPELT/" } })], "$MISSPELT is not set"],
  [[op({ ready: { port: "http" } })], "http is not a port"],
  [[op({ ready: { lease: "a/b/c" } })], "name or namespace/name"],
])("%j is refused with its line", ([controllers, message], { project }) => {
  const source = { file: project.path("seatrial.yaml"), line: expect.any(Number) };
  expect(() => read(project, { controllers }).map((one) => one.prepare(context, {}))).toThrow(
    expect.objectContaining({ message: expect.stringContaining(message), source }),
  );
});

test("webhook manifests may have a BOM, CRLF, empty documents and other kinds", async ({ project }) => {
  const text =
    "\uFEFF---\r\n# none\r\n---\r\nkind: Service\r\n---\r\nkind: MutatingWebhookConfiguration\r\nmetadata: {name: a}\r\n";
  project.write({ "hooks/A.YML": text, "hooks/notes.txt": ": : :", "other/a.yaml": "kind: Service\n" });
  const from = async (folder) => {
    const controllers = read(project, { controllers: [op({ webhooks: { manifests: project.path(folder) } })] });
    await readConfigurations(controllers, { warn() {} });
    return controllers[0].webhooks.configurations;
  };
  expect(await from("hooks")).toEqual([
    {
      object: { kind: "MutatingWebhookConfiguration", metadata: { name: "a" } },
      source: { file: project.path("hooks/A.YML"), line: 6 },
    },
  ]);
  await expect(from("other")).rejects.toThrow("holds no webhook configuration");
  await expect(from("none")).rejects.toMatchObject({
    message: expect.stringContaining("cannot read"),
    source: { line: expect.any(Number) },
  });
});

describe("startKUDO", () => {
  test("runs the manager on PATH first, with its certificate and its webhook", ({ project }) => {
    project.write({ "tools/manager": "#!/bin/sh\n" });
    const [kudo, own] = read(project, { startKUDO: true, controllers: [op({ webhooks: {} })] });
    const { program, env } = kudo.prepare({ ...context, path: project.path("tools") }, { WEBHOOK_CERT_DIR: "/certs" });
    expect([program, env.KUDO_CERT_DIR, own.name]).toEqual([project.path("tools/manager"), "/certs", "op"]);
    expect(kudo.webhooks.configurations[0].object.webhooks[0].rules[0].resources).toEqual(["instances"]);
  });

  test("says what to install", ({ project }) => {
    const [kudo] = read(project, { startKUDO: true });
    expect(() => kudo.prepare({ ...context, path: project.directory }, {})).toThrow("named kudo-manager or manager");
  });
});
