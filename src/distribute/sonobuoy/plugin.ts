// A Sonobuoy plugin definition that runs a suite.
import type { JsonMap } from "../../data/json.ts";
import { bundlePart, type Cargo, containerFor, ownVariables, variables, workVolume } from "../pod.ts";

/** Sonobuoy keeps the definitions of all of a run's plugins in one ConfigMap, of at most 1 MiB, and ours is base64. */
export const maxPluginBundleBytes = 640 * 1024;
export const defaultResultsFolder = "/tmp/sonobuoy/results";
export const resultFile = "seatrial.xml";

const configFolder = "/tmp/sonobuoy/config";

export function pluginDefinition(cargo: Cargo, name: string): JsonMap {
  const container = containerFor(cargo, configFolder);
  return {
    "sonobuoy-config": {
      driver: "Job",
      "plugin-name": name,
      "result-format": "junit",
      "result-files": [resultFile],
      description: "Acceptance tests of Kubernetes operators, run by seatrial",
    },
    spec: {
      name: "plugin",
      ...container,
      env: [...container.env, ...variables(ownVariables(cargo))],
      volumeMounts: [...container.volumeMounts, { name: "results", mountPath: defaultResultsFolder }],
    },
    "extra-volumes": [workVolume],
    "config-map": { [`${bundlePart(0)}.base64`]: cargo.bundle.toString("base64") },
  };
}
