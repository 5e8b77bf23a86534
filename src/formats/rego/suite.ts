// Test documents as a suite: a case for each file, and a step for each fragment.
import { basename, dirname } from "node:path";
import { formatQuery, groupOf, queryFor } from "../../data/objects.ts";
import type { Case, CaseEntry, Lock, Operation, Step } from "../../plan/plan.ts";
import type { Warn } from "../../util/errors.ts";
import { type Part, readDocument } from "./document.ts";
import { Execution, namespaceOf, type Settings } from "./execution.ts";
import { ObjectStep } from "./object-step.ts";

const cleanupMs = 60_000;

export function toDocumentEntry(file: string, settings: Settings): CaseEntry {
  return {
    name: basename(file),
    group: dirname(file),
    directory: dirname(file),
    namespace: { name: "default", prefix: "" },
    load: async (_namespace, warn) => loadCase(file, settings, warn),
  };
}

function loadCase(file: string, settings: Settings, warn: Warn): Case {
  const document = readDocument(file, settings.fixtures, warn);
  const execution = new Execution(document, settings);
  const common = { source: { file }, timeoutMs: Infinity, onFailure: "stop" } as const;
  const compile: Operation = {
    ...common,
    type: "deferred",
    build: async (runtime) => {
      await execution.start(runtime);
      return settings.dryRun ? [{ ...common, type: "end-case", skip: "it compiles, and this is a dry run" }] : [];
    },
  };
  return {
    clusters: [],
    steps: [
      { name: "compiling test document", assertions: 0, try: [compile] },
      ...document.parts.map((part) => toStep(part, execution)),
    ],
    locks: document.parts.flatMap(locksOf),
    files: [file],
    timeoutMs: cleanupMs,
    cleanup: { when: settings.preserve ? "none" : "all", timeoutMs: cleanupMs },
    showEvents: true,
  };
}

function toStep(part: Part, execution: Execution): Step {
  const { source, lines } = part;
  const where = `lines ${lines.join("-")}`;
  if (part.type === "rego") {
    const check: Operation = {
      type: "deferred",
      build: (runtime) => execution.check(part.check, runtime),
      source,
      timeoutMs: Infinity,
      onFailure: "stop",
    };
    return { name: `running Rego check ${where}`, assertions: 1, try: [check] };
  }
  const query = queryFor(part.object);
  const namespace = query.namespace === "default" ? undefined : query.namespace;
  const shown = formatQuery({ ...query, namespace });
  return {
    name: `${part.type === "delete" ? "deleting" : "updating"} ${shown} ${where}`,
    assertions: 1,
    try: new ObjectStep(part, execution).operations(),
  };
}

/** A namespace counts as one of a document's objects, since the first to need it makes it, and deletes it. */
function locksOf(part: Part): Lock[] {
  if (part.type === "rego") return [];
  const { apiVersion, kind, name } = queryFor(part.object);
  const namespace = apiVersion === "v1" && kind === "Namespace" && name ? name : namespaceOf(part.object);
  const isPermanent = /^(default|kube-(system|public|node-lease))$/.test(namespace);
  const own = { kind: `${groupOf(apiVersion)}/${kind.toLowerCase()}`, name: `${namespace}/${name}` };
  return [...(name ? [own] : []), ...(isPermanent ? [] : [{ kind: "/namespace", name: namespace }])];
}
