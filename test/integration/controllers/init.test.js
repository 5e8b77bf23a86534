import { cpSync, rmSync } from "node:fs";
import { load } from "js-yaml";
import { expect } from "vitest";
import { test } from "../../support/cli.js";

async function controllerOf(project, files = {}) {
  cpSync(new URL("../../fixtures/go-operator", import.meta.url), project.directory, { recursive: true });
  rmSync(project.path("seatrial.yaml"));
  const { code, output } = await project.write(files).run("init");
  expect(code, output).toBe(0);
  expect((await project.run("lint --strict")).stdout).toContain("0 errors, 0 warnings");
  return load(project.read("seatrial.yaml")).controllers[0];
}

test("init says how to build, start and wait for a kubebuilder operator", async ({ project }) => {
  expect(await controllerOf(project)).toMatchObject({
    build: "go build -o bin/manager ./cmd",
    command: "bin/manager",
    args: expect.arrayContaining(["--webhook-port=$WEBHOOK_PORT", "--metrics-bind-address=0"]),
    ports: ["HEALTH_PORT"],
    rbac: "config/rbac",
    ready: { url: "http://127.0.0.1:$HEALTH_PORT/readyz" },
    webhooks: { manifests: "config/webhook" },
  });
});

test("init passes no flag that the program lacks, and gives it its Deployment's variables", async ({ project }) => {
  const env = [
    { name: "PRICE", value: "$5" },
    { name: "WATCH_NAMESPACE", value: "own" },
    { name: "POD_NAMESPACE", valueFrom: { fieldRef: { fieldPath: "metadata.namespace" } } },
    { name: "TOKEN", valueFrom: { secretKeyRef: { name: "a", key: "b" } } },
  ];
  const files = {
    "cmd/main.go": 'import "sigs.k8s.io/controller-runtime"\r\n// flag.String("metrics-addr")\r\nPort: 9444,\r\n',
    "config/manager/manager.yaml": { kind: "Deployment", spec: { template: { spec: { containers: [{ env }] } } } },
    PROJECT: { resources: [{ kind: "Cache", webhooks: { conversion: true } }] },
    Makefile: "manifests: controller-gen\ngenerate: controller-gen\n",
    "bin/controller-gen": "",
  };
  expect(await controllerOf(project, files)).toEqual({
    name: "manager",
    build: "make manifests generate && go build -o bin/manager ./cmd",
    command: "bin/manager",
    env: { PRICE: "$$5", WATCH_NAMESPACE: "", POD_NAMESPACE: "$NAMESPACE" },
    rbac: "config/rbac",
    ready: { log: "Starting workers" },
    webhooks: { manifests: "config/webhook", convert: ["caches.cache.example.com"], port: 9444 },
  });
});
