// apply, create, update and patch.

import type { Manifest } from "../../../checks/differences.ts";
import { getMap, getString, type JsonMap } from "../../../data/json.ts";
import { formatQuery, kindOf, nameOf, queryFor } from "../../../data/objects.ts";
import type { Apply, Judge, Reply } from "../../../plan/plan.ts";
import { UserError } from "../../../util/errors.ts";
import { compileOutputs } from "../bindings.ts";
import type { Context } from "../context.ts";
import { fieldOf, given, itemsOf, type Part } from "../documents.ts";
import { cleanupTimeoutOf } from "../options.ts";
import { compileResources } from "../resources.ts";
import type { Action as Fields } from "../schema.ts";
import type { ObjectAction, ObjectActions, Site } from "./action.ts";
import { compileExpect } from "./expect.ts";
import { compileManifest } from "./manifest.ts";

const methods = { apply: "merge", create: "create", update: "replace", patch: "patch" } as const;

const podTemplate = ["spec", "template", "spec"];
const podSpecs = new Map([
  ["Pod", ["spec"]],
  ["CronJob", ["spec", "jobTemplate", ...podTemplate]],
  ...["Deployment", "StatefulSet", "DaemonSet", "Job"].map((kind): [string, string[]] => [kind, podTemplate]),
]);

type Verb = keyof typeof methods;

export async function compileWrite(verb: Verb, part: Part<Fields<"patch">>, site: Site): Promise<ObjectActions> {
  const { options } = site;
  const { dryRun, subresource, expect: expected = [], outputs: wanted = [] } = part.fields;
  const expect = await compileExpect(itemsOf(fieldOf(part, "expect")), options.compiler);
  const outputs = await compileOutputs(itemsOf(fieldOf(part, "outputs")), options.compiler);
  const inline = given(fieldOf(part, "resource"));
  const compile = async (manifest: Manifest): Promise<ObjectAction> => {
    const source = manifest.sourceOf([]);
    const requireName = (object: JsonMap) => {
      if (!nameOf(object)) throw new UserError("metadata.name is missing", manifest.sourceOf(["metadata", "name"]));
      return object;
    };
    requireName(manifest.value);
    const fill = await compileManifest(manifest, site);
    site.objects.push({ ...manifest, use: "write", isTree: true, mayBeRefused: expected.length > 0 });
    return {
      source,
      async build(context, keep) {
        const object = withGracePeriod(requireName(await fill(context)), options.gracePeriodMs);
        if (expected.length > 0 && verb !== "apply") await requirePresence(verb, object, context);
        const judge: Judge = async (reply) => {
          const error = reply.error?.message;
          const subject = await subjectOf(verb, reply, object, context);
          const message = `cannot ${verb} ${formatQuery(queryFor(object))}: ${error}`;
          const refusal = error === undefined ? [] : [{ message, source }];
          const problems = (await expect.judge(context, subject, error)) ?? refusal;
          if (problems.length === 0) keep(await outputs(context.with("error", error ?? null), subject));
          return problems;
        };
        const write: Apply = {
          type: "apply",
          source,
          object,
          method: methods[verb],
          subresource,
          dryRun,
          strictFields: true,
          retriesUntilTimeout: verb === "apply",
          judge: expected.length + wanted.length > 0 ? judge : undefined,
          cleanup: options.skipDelete
            ? "never"
            : { timeoutMs: cleanupTimeoutOf(options), propagation: options.propagation },
          timeoutMs: options.timeouts.apply,
          onFailure: "stop",
        };
        return [write];
      },
    };
  };
  return expect.requireJudged(await compileResources(fieldOf(part, "file"), inline, site, compile));
}

/** This fails the operation whatever its `expect` says. */
async function requirePresence(verb: Verb, object: JsonMap, { runtime }: Context): Promise<void> {
  const query = queryFor(object);
  const exists = (await runtime.read(query)).length > 0;
  if (exists !== (verb === "create")) return;
  throw new UserError(`cannot ${verb} ${formatQuery(query)}: it ${exists ? "exists already" : "does not exist"}`);
}

/** Checks and outputs see the server's object after a creation or an update, and otherwise what was sent. */
async function subjectOf(verb: Verb, reply: Reply, sent: JsonMap, { runtime }: Context): Promise<JsonMap> {
  if (reply.object && (reply.created || verb === "update")) return reply.object;
  const isPlaced = getString(sent, "metadata", "namespace") || !(await runtime.served(queryFor(sent)))?.namespaced;
  return isPlaced ? sent : withField(sent, ["metadata", "namespace"], runtime.namespace);
}

function withGracePeriod(object: JsonMap, ms = 0): JsonMap {
  const path = podSpecs.get(kindOf(object));
  return path && ms >= 1000
    ? withField(object, [...path, "terminationGracePeriodSeconds"], Math.floor(ms / 1000))
    : object;
}

function withField(object: JsonMap, [key = "", ...rest]: string[], value: string | number): JsonMap {
  return { ...object, [key]: rest.length === 0 ? value : withField(getMap(object, key), rest, value) };
}
