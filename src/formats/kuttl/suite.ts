// A kuttl suite as a plan: CRDs, manifests and commands first, then the cases.
import { join } from "node:path";
import type { Manifest } from "../../checks/differences.ts";
import type { Source, Warn } from "../../data/errors.ts";
import { isCrd, kindOf, queryFor } from "../../data/objects.ts";
import type { Operation, Suite } from "../../plan/plan.ts";
import { toCommandOperation } from "./commands.ts";
import { findCases } from "./discover.ts";
import { isFolder, listFolder, type Reader, readManifests } from "./documents.ts";
import { toApply } from "./objects.ts";
import { type Settings, timeoutOf } from "./settings.ts";

export async function loadSuite(settings: Settings, reader: Reader): Promise<Suite> {
  const { fields } = settings;
  const setup = [...manifestOperations(settings, reader.warn), ...commandOperations(settings)];
  // Only a command can write cases. Without one, a mistake is reported before any cluster is started.
  const found = fields.commands?.length ? undefined : await findCases(settings, reader);
  return {
    name: fields.metadata?.name ?? "",
    parallel: fields.parallel || 8,
    setup,
    findCases: async () => found ?? findCases(settings, reader),
  };
}

function manifestOperations({ fields, at }: Settings, warn: Warn): Operation[] {
  const crds = (fields.crdDir ? readTree(fields.crdDir, warn, at("crdDir")) : []).filter((manifest) => {
    const kind = kindOf(manifest.value);
    if (isCrd(queryFor(manifest.value))) return true;
    if (kind !== "Kustomization") warn(`this ${kind} is skipped: crdDir is only for CRDs`, manifest.sourceOf([]));
    return false;
  });
  const others = (fields.manifestDirs ?? []).flatMap((path, i) =>
    path ? readTree(path, warn, at("manifestDirs", i)) : [],
  );
  return [...crds, ...others].map((manifest) => toApply(manifest, timeoutOf(fields), "stop"));
}

function readTree(root: string, warn: Warn, source?: Source): Manifest[] {
  const walk = (path: string, isDirectory: boolean): Manifest[] => {
    if (!isDirectory) return /\.(ya?ml|json)$/.test(path) ? readManifests(path, warn) : [];
    return listFolder(path, source).flatMap((entry) => walk(join(path, entry.name), entry.isDirectory()));
  };
  const manifests = walk(root, isFolder(root, source));
  if (manifests.length === 0) warn(`${root} holds no objects in .yaml, .yml or .json files`, source);
  return manifests;
}

function commandOperations({ fields, at }: Settings): Operation[] {
  // These often build images, and kuttl limits them only if the suite sets a timeout.
  const timeoutMs = (fields.timeout ?? 0) > 0 ? timeoutOf(fields) : Infinity;
  return (fields.commands ?? []).map((command, i) => ({
    ...toCommandOperation(command, at("commands", i) ?? { file: "" }, ".", timeoutMs),
    onFailure: "stop",
  }));
}
