// A project around operator.js, in an API group of its own, since the clusters are shared.
import { fileURLToPath } from "node:url";
import { unique } from "../../support/api.js";
import { configMap, v1 } from "../../support/cli.js";
import { crdOf } from "../../support/crds.js";

const program = fileURLToPath(new URL("operator.js", import.meta.url));

export function operator({ env, ...controller } = {}) {
  const group = `${unique("faults")}.example.com`;
  const command = `"${process.execPath}" "${program}"`;
  const files = {
    "seatrial.yaml": v1.testSuite({
      crdDir: "crds",
      controllers: [{ name: "op", command, ready: { log: "watching" }, env: { GROUP: group, ...env }, ...controller }],
    }),
    "crds/widgets.yaml": crdOf(group, "Widget", { hasStatus: true }),
  };
  const type = { apiVersion: `${group}/v1`, kind: "Widget" };
  const widget = (spec, name = "w") => ({ ...type, metadata: { name }, spec });
  const done = (size = 1) => [
    { ...type, metadata: { name: "w" }, status: { size } },
    ...["w-a", "w-b"].map((name) => configMap(name, { size: `${size}` })),
  ];
  return { files, group, type, widget, done };
}

export const faults = (...list) => v1.testStep({ faults: list });
export const soon = (fields) => v1.testAssert({ timeout: 1, ...fields });
export const child = (name) => ({ apiVersion: "v1", kind: "ConfigMap", name });
