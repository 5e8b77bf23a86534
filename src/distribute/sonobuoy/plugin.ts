// A Sonobuoy plugin definition that runs a suite.

import type { JsonMap } from "../../data/json.ts";
import { sensitiveName } from "../../record/secret-forms.ts";
import { UserError } from "../../util/errors.ts";
import { bundlePart, containerFor, type Payload, variables, workVolume } from "../pod.ts";

/** Sonobuoy keeps the definitions of all of a run's plugins in one ConfigMap, of at most 1 MiB, and ours is base64. */
export const maxPluginBundleBytes = 640 * 1024;
export const defaultResultsFolder = "/tmp/sonobuoy/results";
export const resultFile = "seatrial.xml";

const configFolder = "/tmp/sonobuoy/config";

export function pluginDefinition(payload: Payload, name: string): JsonMap {
  if (Object.keys(payload.secrets).length > 0 || Object.keys(payload.env).some((name) => sensitiveName.test(name)))
    throw new UserError(
      "a plugin definition has no place for a Secret, and would hold secret values in plain text; leave them out, or use manifest job",
    );
  const container = containerFor(payload, configFolder);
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
      env: [...container.env, ...variables(payload.env)],
      volumeMounts: [...container.volumeMounts, { name: "results", mountPath: defaultResultsFolder }],
    },
    "extra-volumes": [workVolume],
    "config-map": { [`${bundlePart(0)}.base64`]: payload.bundle.toString("base64") },
  };
}
