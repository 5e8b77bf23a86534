// How to build and start the operator of a kubebuilder or operator-sdk project, read from its scaffold.
import { existsSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { getList, getPath, getString, type JsonMap } from "../../data/json.ts";
import { kindOf, nameOf } from "../../data/objects.ts";
import type { Warn } from "../../util/errors.ts";
import { readText } from "../../util/text.ts";
import { objectsIn, readObjects } from "./project.ts";

const usualMains = ["cmd/main.go", "main.go", "cmd/manager/main.go", "cmd/operator/main.go"];
const healthArg = "--health-probe-bind-address=127.0.0.1:$HEALTH_PORT";
const health = { ports: ["HEALTH_PORT"], ready: { url: "http://127.0.0.1:$HEALTH_PORT/readyz" } };
// What controller-runtime serves on unless it is told otherwise.
const defaultWebhookPort = 9443;

/** An entry for `controllers`, or nothing for a project of another layout. */
export function findController(crds: JsonMap[], warn: Warn): JsonMap | undefined {
  const [project] = existsSync("PROJECT") ? readObjects("PROJECT", warn) : [];
  const main = usualMains.find((file) => existsSync(file));
  const program = main ? goProgram(main, converted(project, crds), warn) : sdkProgram(project);
  if (!program) return undefined;
  const env = variables(warn);
  const rbac = existsSync("config/rbac") && { rbac: "config/rbac" };
  return { name: "manager", ...program, ...(Object.keys(env).length > 0 && { env }), ...rbac };
}

function goProgram(main: string, convert: string[], warn: Warn): JsonMap {
  const code = readText(main).replace(/^\s*\/\/.*/gm, "");
  const flag = (value: string, ...names: string[]) =>
    names.filter((name) => code.includes(`"${name}"`)).map((name) => `--${name}=${value}`);
  const hasProbe = code.includes('"health-probe-bind-address"') && code.includes("AddReadyzCheck");
  const args = [
    ...(hasProbe ? [healthArg] : flag("0", "health-probe-bind-address")),
    ...flag("0", "metrics-bind-address", "metrics-addr"),
  ];
  const admits = objectsIn("config/webhook", warn).some(({ object }) => getList(object, "webhooks").length > 0);
  let webhooks: JsonMap | undefined;
  if (admits || convert.length > 0) {
    const port = flag("$WEBHOOK_PORT", "webhook-port");
    args.push(...flag("$WEBHOOK_HOST", "webhook-host"), ...port);
    args.push(...flag("$WEBHOOK_CERT_DIR", "webhook-cert-path", "webhook-cert-dir"));
    webhooks = {
      ...(admits && { manifests: "config/webhook" }),
      ...(convert.length > 0 && { convert }),
      ...(port.length === 0 && { port: Number(/\bPort:\s*(\d+)/.exec(code)?.[1] ?? defaultWebhookPort) }),
    };
  }
  const folder = dirname(main) === "." ? "." : `./${dirname(main)}`;
  return {
    build: `${generates() ? "make manifests generate && " : ""}go build -o bin/manager ${folder}`,
    command: "bin/manager",
    ...(args.length > 0 && { args }),
    ...(hasProbe ? health : code.includes("sigs.k8s.io/controller-runtime") && { ready: { log: "Starting workers" } }),
    ...(webhooks && { webhooks }),
  };
}

/** Only where controller-gen is installed: the Makefile's own version may not build with this Go. */
function generates(): boolean {
  const makefile = existsSync("Makefile") ? readText("Makefile") : "";
  const isInstalled = existsSync("bin/.") && readdirSync("bin").some((name) => name.startsWith("controller-gen"));
  return isInstalled && /^manifests:/m.test(makefile) && /^generate:/m.test(makefile);
}

/** operator-sdk's Helm and Ansible projects have no program of their own. */
function sdkProgram(project: JsonMap | undefined): JsonMap | undefined {
  const plugin = /\b(helm|ansible)\.sdk\.operatorframework\.io/.exec(JSON.stringify(project?.layout ?? ""))?.[1];
  if (!plugin) return undefined;
  const sources = ["watches.yaml", "helm-charts", "roles", "playbooks"].filter((path) => existsSync(path));
  return { command: `${plugin}-operator run`, sources, args: [healthArg, "--metrics-bind-address=0"], ...health };
}

/** The CRDs for which kubebuilder scaffolded a conversion webhook. */
function converted(project: JsonMap | undefined, crds: JsonMap[]): string[] {
  const kinds = getList(project, "resources")
    .filter((resource) => getPath(resource, "webhooks", "conversion") === true)
    .map((resource) => getString(resource, "kind"));
  return crds.filter((crd) => kinds.includes(getString(crd, "spec", "names", "kind"))).map(nameOf);
}

/** What its Deployment gives it. */
function variables(warn: Warn): JsonMap {
  const containers = objectsIn("config/manager", warn)
    .filter(({ object }) => kindOf(object) === "Deployment")
    .flatMap(({ object }) => getList(object, "spec", "template", "spec", "containers"));
  const manager = containers.find((one) => getString(one, "name") === "manager") ?? containers[0];
  const entries = getList(manager, "env").flatMap((variable) => {
    const name = getString(variable, "name") ?? "";
    const field = getString(variable, "valueFrom", "fieldRef", "fieldPath") ?? "";
    const fromField = { "metadata.namespace": "$NAMESPACE", "metadata.name": "manager" }[field];
    // Each case has a namespace of its own, so it must watch all.
    const value =
      name === "WATCH_NAMESPACE" ? "" : (getString(variable, "value")?.replaceAll("$", "$$$$") ?? fromField);
    return name && value !== undefined ? [[name, value]] : [];
  });
  return Object.fromEntries(entries);
}
