// Reads `webhooks.manifests`.
import { join } from "node:path";
import { isMap, type JsonMap } from "../../data/json.ts";
import { kindOf, nameOf } from "../../data/objects.ts";
import { isFolder, listFolder, type Reader } from "../../formats/common/files.ts";
import { kustomizationAt } from "../../formats/common/kustomize.ts";
import { isManifestFile, renderSome } from "../../formats/common/manifests.ts";
import { readYamlFile } from "../../languages/yaml/read.ts";
import type { Controller, Webhooks } from "../../plan/controllers.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { hooksOf } from "./client-config.ts";

const isWanted = (object: JsonMap) => /^(Mutating|Validating)WebhookConfiguration$/.test(kindOf(object));
const isWhole = (object: JsonMap) => hooksOf(object).some((hook) => hook.clientConfig);

/** Fills in each controller's configurations, as its files now are. A build may generate them. */
export async function readConfigurations(controllers: Controller[], reader: Reader): Promise<void> {
  for (const { webhooks } of controllers) {
    if (webhooks?.manifests) webhooks.configurations = await read(webhooks.manifests, reader);
  }
}

/** Other documents are passed over, as in envtest: kubebuilder keeps a Service beside these. */
async function read(
  { path, source }: { path: string; source: Source },
  reader: Reader,
): Promise<Webhooks["configurations"]> {
  const files = isFolder(path, source)
    ? listFolder(path, source)
        .filter((entry) => !entry.isDirectory() && isManifestFile(entry.name))
        .map((entry) => join(path, entry.name))
    : [path];
  const readFiles = () =>
    files
      .flatMap((file) => readYamlFile(file))
      .flatMap(({ value, sourceOf }) => (isMap(value) ? { value, sourceOf } : []));
  const kustomization = kustomizationAt(path);
  const found = kustomization
    ? await renderSome(kustomization, { isWanted, isWhole, readFiles }, { ...reader, source })
    : readFiles().filter(({ value }) => isWanted(value));
  if (found.length === 0) throw new UserError(`${path} holds no webhook configuration`, source);
  return found.map(({ value, sourceOf }) => {
    if (!nameOf(value)) throw new UserError(`this ${kindOf(value)} has no name`, sourceOf([]));
    return { object: value, source: sourceOf([]) };
  });
}
