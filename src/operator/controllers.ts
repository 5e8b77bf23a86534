// `controllers:` and `startKUDO` of a TestSuite.

import { resolve } from "node:path";
import type { ControllerFields } from "../config/controller-schema.ts";
import { port, rbacPathOf } from "../config/controller-schema.ts";
import type { ControllersConfig } from "../config/run-config.ts";
import type { JsonPath } from "../data/json.ts";
import { locator } from "../data/positions.ts";
import { expand, splitWords } from "../formats/common/command-line.ts";
import { toMs } from "../formats/common/schema-parts.ts";
import type { Controller, Readiness, Webhooks } from "../plan/controllers.ts";
import { findOnPath } from "../process/path.ts";
import { type Source, UserError } from "../util/errors.ts";

type At = (...path: JsonPath) => Source;

const defaultTimeoutMs = 60_000;

export function toControllers({ positions, ...fields }: ControllersConfig): Controller[] {
  const at = locator(positions);
  const controllers = (fields.controllers ?? []).map((entry, i) =>
    toController(entry, (...path) => at("controllers", i, ...path) ?? { file: "" }),
  );
  if (fields.startKUDO) controllers.unshift(kudoManager(at("startKUDO") ?? { file: "--start-kudo" }));
  for (const [i, one] of controllers.entries()) for (const earlier of controllers.slice(0, i)) checkApart(earlier, one);
  return controllers;
}

function checkApart(earlier: Controller, { name, ports, webhooks, source }: Controller): void {
  // Some file systems would give both one log file.
  if (earlier.name.toLowerCase() === name.toLowerCase())
    throw new UserError(`two controllers are named ${name}`, source);
  const shared = ports.find((variable) => earlier.ports.includes(variable));
  if (shared) throw new UserError(`${shared} is already a port of the controller ${earlier.name}`, source);
  if (webhooks && earlier.webhooks && !webhooks.services && !earlier.webhooks.services) {
    throw new UserError(`${earlier.name} and ${name} both serve webhooks; say whose with webhooks.services`, source);
  }
}

function toController(entry: ControllerFields, at: At): Controller {
  const { name, command, script, args = [], ready = {} } = entry;
  if (!name) throw new UserError("this controller needs a name", at());
  if (command && script) throw new UserError("a controller may have a command or a script, not both", at());
  if (!command && !script) throw new UserError("this controller needs a command or a script", at());
  const directory = entry.directory || ".";
  return {
    name,
    source: at(),
    directory,
    build: entry.build?.trim() ? { script: entry.build, source: at("build") } : undefined,
    sources: entry.sources?.map((path, i) => ({ path, source: at("sources", i) })),
    ports: entry.ports ?? [],
    webhooks: entry.webhooks && toWebhooks(entry.webhooks, at),
    rbac: toRbac(entry, at),
    timeoutMs: toMs(ready.timeout) || defaultTimeoutMs,
    prepare({ namespace, kubeconfig, path }, variables) {
      const PATH = `${resolve("bin")}:${path}`;
      const given = { NAMESPACE: namespace, KUBECONFIG: kubeconfig, PATH, PWD: resolve(directory), ...variables };
      const own = Object.entries(entry.env ?? {}).map(([key, value]) => [
        key,
        expand(value, { ...process.env, ...given }),
      ]);
      const env: Record<string, string> = { ...given, ...Object.fromEntries(own) };
      const fill = (text: string) => expand(text, { ...process.env, ...env });
      const words = script ? ["sh", "-c", script, name] : splitWords(fill(command ?? ""));
      return {
        program: findProgram(words[0], env.PATH),
        argv: [...words, ...args.map(fill)],
        env,
        ready: toReadiness(ready, fill, namespace, at),
      };
    },
  };
}

function toRbac(entry: ControllerFields, at: At): Controller["rbac"] {
  const { rbac, serviceAccount, command, script, args = [], env = {}, ready } = entry;
  const settings = [command, script, ...args, ...Object.entries(env).map((pair) => pair.join("="))].join(" ");
  const named = [...settings.matchAll(/namespaces?[= ]["']?([a-z0-9][a-z0-9,-]*)/gi)].map(([, list = ""]) => list);
  const namespaces = [...named, /^([a-z0-9-]+)\//.exec(ready?.lease ?? "")?.[1] ?? ""]
    .join()
    .split(",")
    .filter(Boolean);
  const path = rbacPathOf(entry);
  if (path !== undefined) return { path, serviceAccount, namespaces, source: rbac ? at("rbac") : at() };
  if (serviceAccount) throw new UserError("serviceAccount needs rbac to name its manifests", at("serviceAccount"));
  return undefined;
}

function findProgram(name: string | undefined, path: string | undefined): string {
  if (!name) throw new UserError("the command is empty once its variables are expanded");
  if (/^\w+=/.test(name)) throw new UserError("a command cannot start by setting a variable; set it in env");
  const program = name.includes("/") ? name : findOnPath(name, path);
  if (!program) throw new UserError(`cannot start ${name}: no such program on PATH`);
  return program;
}

function toReadiness(
  given: NonNullable<ControllerFields["ready"]>,
  fill: (text: string) => string,
  namespace: string,
  at: At,
) {
  const readiness: Readiness = { log: given.log };
  // Expanded, a misspelt variable would leave a URL that asks port 80.
  for (const field of ["url", "port", "lease"] as const) {
    const unset = String(given[field] ?? "")
      .match(/\$(\$|\w+|\{\w+\})/g)
      ?.find((variable) => fill(variable) === "");
    if (unset) throw new UserError(`${unset} is not set; for a free port, list it under ports`, at("ready", field));
  }
  if (given.url !== undefined) {
    const url = fill(given.url);
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw new UserError(`${given.url} is not an http or https URL`, at("ready", "url"));
    }
    readiness.url = new URL(url);
  }
  if (given.port !== undefined) {
    readiness.port = port.safeParse(Number(fill(String(given.port)))).data;
    if (!readiness.port) throw new UserError(`${given.port} is not a port`, at("ready", "port"));
  }
  if (given.lease !== undefined) {
    const [, where = namespace, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(fill(given.lease)) ?? [];
    if (!name) throw new UserError("a Lease is given as name or namespace/name", at("ready", "lease"));
    readiness.lease = { name, namespace: where };
  }
  return readiness;
}

function toWebhooks(
  { manifests, port, services, convert = [] }: NonNullable<ControllerFields["webhooks"]>,
  at: At,
): Webhooks {
  const given = manifests ? { path: manifests, source: at("webhooks", "manifests") } : undefined;
  return { port, services, convert, manifests: given, configurations: [] };
}

const kudoService = "kudo-controller-manager-service";

// It is this webhook that picks an Instance's plan, so without it nothing is ever deployed.
const kudoAdmission = {
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: "MutatingWebhookConfiguration",
  metadata: { name: "kudo-manager-instance-admission-webhook-config" },
  webhooks: [
    {
      name: "instance-admission.kudo.dev",
      admissionReviewVersions: ["v1beta1"],
      sideEffects: "None",
      clientConfig: { service: { name: kudoService, path: "/admit-kudo-dev-v1beta1-instance" } },
      rules: [
        {
          apiGroups: ["kudo.dev"],
          apiVersions: ["v1beta1"],
          resources: ["instances"],
          operations: ["CREATE", "UPDATE"],
        },
      ],
    },
  ],
};

/** KUDO's manager takes no flags, and always serves its webhook on port 443. */
function kudoManager(source: Source): Controller {
  const named = (command: string) =>
    toController({ name: "kudo", command, env: { KUDO_CERT_DIR: "$WEBHOOK_CERT_DIR" } }, () => source);
  return {
    ...named("manager"),
    // The project's config/rbac is for the project's own operator.
    rbac: undefined,
    webhooks: { port: 443, services: [kudoService], convert: [], configurations: [{ object: kudoAdmission, source }] },
    prepare(context, variables) {
      const path = `${resolve("bin")}:${context.path}`;
      const command = ["kudo-manager", "manager"].find((name) => findOnPath(name, path));
      if (!command) throw new UserError("KUDO's manager must be on PATH or in ./bin, named kudo-manager or manager");
      return named(command).prepare(context, variables);
    },
  };
}
