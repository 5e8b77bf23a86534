// The files of a first suite: for each sample, a case that creates it, waits for it, and deletes it.
import { join } from "node:path";
import { getMap, type JsonMap } from "../../data/json.ts";
import { queryFor } from "../../data/objects.ts";
import { writeYaml } from "../../languages/yaml/write.ts";
import type { Sample } from "./project.ts";

export const configFile = "seatrial.yaml";

export function scaffold(
  directory: string,
  crdDir: string,
  samples: Sample[],
  controller?: JsonMap,
): Map<string, string> {
  const files = new Map([[configFile, suiteText(directory, crdDir, controller)]]);
  const names = new Set<string>();
  for (const sample of samples) {
    const { kind, name = "" } = queryFor(sample.object);
    const words = name.toLowerCase().includes(kind.toLowerCase()) ? name : `${kind}-${name}`;
    const base = words.toLowerCase().replace(/[^a-z0-9]+/g, "-");
    let folder = base;
    for (let n = 2; names.has(folder); n++) folder = `${base}-${n}`;
    names.add(folder);
    for (const [file, text] of Object.entries(caseTexts(sample))) files.set(join(directory, folder, file), text);
  }
  return files;
}

function suiteText(directory: string, crdDir: string, controller?: JsonMap): string {
  const suite = writeYaml({ apiVersion: "seatrial/v1", kind: "TestSuite", testDirs: [directory], crdDir });
  if (controller) return suite + writeYaml({ controllers: [controller] });
  return `${suite}# Unless the operator already runs in the cluster, say how to start it:\n# controllers:\n#   - name: manager\n#     build: make build\n#     command: ./bin/manager\n`;
}

function caseTexts({ object, file, hasStatus }: Sample): Record<string, string> {
  const { apiVersion, kind, name = "" } = queryFor(object);
  // Without its namespace, so that each run of the case gets a new one.
  const { namespace: _namespace, ...metadata } = getMap(object.metadata);
  const { status: _status, ...wanted } = object;
  const step = (fields: JsonMap) => writeYaml({ apiVersion: "seatrial/v1", kind: "TestStep", ...fields });
  const origin = file === undefined ? "# Made up from the CRD's required fields: give them real values.\n" : "";
  const advice = "# Add what the operator must write: fields of the status, and the objects that it creates.\n";
  return {
    "00-create.yaml": `${hasStatus ? `${step({ waitForReady: true })}---\n` : ""}${origin}${writeYaml({ ...wanted, metadata })}`,
    "00-assert.yaml": advice + writeYaml({ apiVersion, kind, metadata: { name } }),
    "01-delete.yaml": step({ delete: [{ apiVersion, kind, name }] }),
  };
}
