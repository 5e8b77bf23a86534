// What a TestSuite does around its cases: CRDs, manifests and commands first, and hooks last.

import { join } from "node:path";
import type { Manifest } from "../../checks/differences.ts";
import { isCrd, kindOf, queryFor } from "../../data/objects.ts";
import type { Operation, Suite } from "../../plan/plan.ts";
import type { Source, Warn } from "../../util/errors.ts";
import type { Reader } from "../common/files.ts";
import { isFolder, listFolder } from "../common/files.ts";
import { toCommandOperations } from "./commands.ts";
import { readManifests } from "./documents.ts";
import { toApply } from "./objects.ts";
import type { Settings } from "./settings.ts";
import { timeoutFor } from "./timeouts.ts";

export async function loadSetup(settings: Settings, reader: Reader): Promise<Omit<Suite, "findCases">> {
  const { fields } = settings;
  const commands = await suiteCommands(settings);
  const namespace = settings.isExtended ? fields.namespace || undefined : undefined;
  const creation: Operation = { type: "namespace", timeoutMs: timeoutFor("setupWrite", fields), onFailure: "stop" };
  const setup = [...(namespace ? [creation] : []), ...manifestOperations(settings, reader.warn), ...commands.setup];
  return {
    namespace,
    setup,
    finally: commands.finally,
    cleanup: { when: fields.delete ?? "all", timeoutMs: timeoutFor("cleanup", fields) },
  };
}

function manifestOperations({ fields, at }: Settings, warn: Warn): Operation[] {
  const crds = (fields.crdDir ? readTree(fields.crdDir, warn, at("crdDir")) : []).filter((manifest) => {
    const kind = kindOf(manifest.value);
    if (isCrd(queryFor(manifest.value))) return true;
    if (kind !== "Kustomization")
      warn(`this ${kind} is skipped: crdDir is only for CRDs`, manifest.sourceOf([]), { folded: true });
    return false;
  });
  const others = (fields.manifestDirs ?? []).flatMap((path, i) =>
    path ? readTree(path, warn, at("manifestDirs", i)) : [],
  );
  const more = fields.manifestsDir ? readTree(fields.manifestsDir, warn, at("manifestsDir")) : [];
  return [...crds, ...more, ...others].map((manifest) => toApply(manifest, timeoutFor("setupWrite", fields), "stop"));
}

function readTree(root: string, warn: Warn, source?: Source): Manifest[] {
  const walk = (path: string, isDirectory: boolean): Manifest[] => {
    if (!isDirectory) return /\.(ya?ml|json)$/i.test(path) ? readManifests(path) : [];
    return listFolder(path, source).flatMap((entry) => walk(join(path, entry.name), entry.isDirectory()));
  };
  const manifests = walk(root, isFolder(root, source));
  if (manifests.length === 0) warn(`${root} holds no objects in .yaml, .yml or .json files`, source);
  return manifests;
}

async function suiteCommands({ fields, at }: Settings): Promise<Record<"setup" | "finally", Operation[]>> {
  const options = { directory: ".", timeoutMs: timeoutFor("setupCommand", fields) };
  const { commands, hooks: { beforeAll, afterAll } = {} } = fields;
  return {
    setup: [
      ...(await toCommandOperations(commands, (i) => at("commands", i), options)),
      ...(await toCommandOperations(beforeAll, (i) => at("hooks", "beforeAll", i), options)),
    ],
    finally: await toCommandOperations(afterAll, (i) => at("hooks", "afterAll", i), {
      ...options,
      timeoutMs: timeoutFor("cleanupCommand", fields),
      runsAll: true,
    }),
  };
}
