// get, describe, events, podLogs, proxy and wait, which are kubectl's commands, as they are in Chainsaw.
import { posix } from "node:path";
import { groupOf } from "../../../data/objects.ts";
import { UserError } from "../../../util/errors.ts";
import { shellJoin } from "../../../util/shell.ts";
import { compileText } from "../bindings.ts";
import type { Context, Late } from "../context.ts";
import { fieldOf, given, type Part } from "../documents.ts";
import type { Action as Fields } from "../schema.ts";
import type { ObjectActions, Site } from "./action.ts";
import { toPlanCommand } from "./process.ts";

// Lets kubectl time out by itself, because its message is more useful than being killed.
const waitGraceMs = 30_000;

const textFields = [
  "apiVersion",
  "kind",
  "namespace",
  "name",
  "selector",
  "format",
  "container",
  "port",
  "path",
  "value",
] as const;

type Texts = Record<(typeof textFields)[number], string>;

async function compileTexts(part: Part<Partial<Texts>>, { options }: Site): Promise<Late<Texts>> {
  const isLiteral = (text?: string) => !!text && !text.startsWith("(");
  const clash = () => new UserError("an operation takes a name or a selector, not both", part.at("selector"));
  if (isLiteral(part.fields.name) && isLiteral(part.fields.selector)) throw clash();
  const compiled = await Promise.all(textFields.map((key) => compileText(fieldOf(part, key), options.compiler)));
  return async (context) => {
    const values = await Promise.all(compiled.map((render) => render(context)));
    const texts = Object.fromEntries(textFields.map((key, i) => [key, values[i]])) as Texts;
    if (texts.name && texts.selector) throw clash();
    return texts;
  };
}

type Arguments = (texts: Texts, context: Context) => Promise<string[]>;

async function kubectl(
  part: Part<Partial<Texts>>,
  site: Site,
  argumentsOf: Arguments,
  graceMs = 0,
): Promise<ObjectActions> {
  const { timeouts, directory = "." } = site.options;
  const source = part.at();
  const textsOf = await compileTexts(part, site);
  return async () => [
    {
      source,
      async build(context) {
        const argv = ["kubectl", ...(await argumentsOf(await textsOf(context), context))];
        const command = toPlanCommand({ text: shellJoin(argv), argv, expands: true }, {}, directory, source);
        return [{ type: "command", source, command, timeoutMs: timeouts.exec + graceMs, onFailure: "stop" }];
      },
    },
  ];
}

async function resourceOf({ apiVersion, kind, namespace }: Texts, { runtime }: Context) {
  const served = await runtime.served({ apiVersion, kind });
  if (!served) throw new UserError(`the cluster does not serve ${kind} in ${apiVersion}`);
  const [group, version] = apiVersion.split("/");
  return {
    resource: groupOf(apiVersion) === "" ? served.plural : `${served.plural}.${version}.${group}`,
    scope: !served.namespaced ? [] : namespace === "*" ? ["--all-namespaces"] : ["-n", namespace || "$NAMESPACE"],
  };
}

const chosen = ({ name, selector }: Texts, otherwise: string[] = []) =>
  name ? [name] : selector ? ["-l", selector] : otherwise;
const formatted = ({ format }: Texts) => (format ? ["-o", format] : []);

export function compileGet(part: Part<Fields<"get">>, site: Site): Promise<ObjectActions> {
  return kubectl(part, site, async (texts, context) => {
    const { resource, scope } = await resourceOf(texts, context);
    return ["get", resource, ...chosen(texts), ...scope, ...formatted(texts)];
  });
}

export function compileEvents({ fields, at }: Part<Fields<"events">>, site: Site): Promise<ObjectActions> {
  return compileGet({ fields: { ...fields, apiVersion: "v1", kind: "Event" }, at }, site);
}

export function compileDescribe(part: Part<Fields<"describe">>, site: Site): Promise<ObjectActions> {
  const { showEvents } = part.fields;
  return kubectl(part, site, async (texts, context) => {
    const { resource, scope } = await resourceOf(texts, context);
    const events = showEvents === undefined ? [] : [`--show-events=${showEvents}`];
    return ["describe", resource, ...chosen(texts), ...scope, ...events];
  });
}

export function compilePodLogs(part: Part<Fields<"podLogs">>, site: Site): Promise<ObjectActions> {
  const { tail, name, selector } = part.fields;
  const unnamed = "podLogs needs a name or a selector";
  if (!name && !selector && site.mayNotRun) site.warn(`${unnamed}, so it fails if it runs`, part.at());
  else if (!name && !selector) throw new UserError(unnamed, part.at());
  return kubectl(part, site, async (texts) => {
    if (chosen(texts).length === 0) throw new UserError(unnamed);
    const containers = texts.container ? ["-c", texts.container] : ["--all-containers"];
    const lines = tail === undefined ? [] : ["--tail", String(tail)];
    return ["logs", "--prefix", ...chosen(texts), "-n", texts.namespace || "$NAMESPACE", ...containers, ...lines];
  });
}

export function compileProxy(part: Part<Fields<"proxy">>, site: Site): Promise<ObjectActions> {
  if (part.fields.outputs?.length)
    site.warn("the outputs of a proxy are never set, as in Chainsaw", part.at("outputs"));
  return kubectl(part, site, async (texts, context) => {
    const { namespace, name, port, path } = texts;
    const { resource } = await resourceOf(texts, context);
    const url = posix.join("/api/v1/namespaces", namespace, resource, `${name}:${port}`, "proxy", path);
    return ["get", "--raw", url.replace(/\/$/, "")];
  });
}

export async function compileWait(part: Part<Fields<"wait">>, site: Site): Promise<ObjectActions> {
  const conditionOf = await compileCondition(fieldOf(part, "for"), site);
  const argumentsOf: Arguments = async (texts, context) => {
    const { resource, scope } = await resourceOf(texts, context);
    const limit = ["--timeout", `${site.options.timeouts.exec}ms`];
    const condition = `--for=${await conditionOf(context)}`;
    return ["wait", resource, condition, ...chosen(texts, ["--all"]), ...scope, ...formatted(texts), ...limit];
  };
  return kubectl(part, site, argumentsOf, waitGraceMs);
}

async function compileCondition(part: Part<Fields<"wait">["for"]>, site: Site): Promise<Late<string>> {
  if (Object.keys(part.fields).length !== 1) {
    throw new UserError("for needs one of creation, deletion, condition and jsonPath", part.at());
  }
  const condition = given(fieldOf(part, "condition"));
  const subject = condition ?? given(fieldOf(part, "jsonPath"));
  if (!subject) return async () => (part.fields.deletion ? "delete" : "create");
  const textsOf = await compileTexts(subject, site);
  return async (context) => {
    const { name, path, value } = await textsOf(context);
    const hasValue = subject.fields.value !== undefined;
    if (!(name || path) || (path && hasValue && !value)) throw new UserError("what to wait for is empty", subject.at());
    return `${condition ? `condition=${name}` : `jsonpath=${path}`}${hasValue ? `=${value}` : ""}`;
  };
}
