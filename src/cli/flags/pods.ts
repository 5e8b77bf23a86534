// The flags for running inside a cluster.
import type { JobOptions } from "../../distribute/job/manifest.ts";
import type { PodOptions } from "../../distribute/request.ts";
import { type Group, toggle, value } from "./flag.ts";
import { maxShards } from "./test.ts";
import { append, duration, notBlank, numberThat, parsedBy } from "./values.ts";

const heading = "In a cluster:";
const appendFilled = (text: string, earlier?: string[]) => append(notBlank(text), earlier);
const shardCount = numberThat((count) => count >= 1 && count <= maxShards, `from 1 to ${maxShards}`);
const objectName = parsedBy(
  (text) => /^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$/.exec(text)?.[0],
  "at most 40 lower-case letters, digits and dashes",
);

export const pods: Group<PodOptions> = {
  heading,
  flags: {
    image: value("--image <image>", "an image with seatrial (default: localhost/seatrial:VERSION)", notBlank),
    include: value(
      "--include <path>",
      "a file or folder that the suite's commands need; may be repeated",
      appendFilled,
    ),
    suiteInImage: value("--suite-in-image <dir>", "send no files: run from this folder of the image", notBlank, {
      conflicts: ["--include"],
    }),
    env: value("--env <name[=value]>", "a variable for the pods, by default with its value here", appendFilled),
  },
};

export const job: Group<Omit<JobOptions, "name">> = {
  heading,
  flags: {
    shards: value("--shards <number>", "how many pods share the cases (default: 1)", shardCount),
    jobNamespace: value("--job-namespace <name>", "an existing namespace for the Job (default: a new one)", notBlank),
    clusterRole: value("--cluster-role <name>", "the ClusterRole of the pods (default: cluster-admin)", notBlank),
    serviceAccount: value(
      "--service-account <name>",
      "an existing account in --job-namespace, with its own permissions",
      notBlank,
      { conflicts: ["--cluster-role"] },
    ),
    imagePullSecret: value("--image-pull-secret <name>", "an existing Secret in --job-namespace", notBlank),
  },
};

export const submit = {
  heading,
  flags: {
    inCluster: toggle("--in-cluster", "run as a Job in the cluster, and bring the results back"),
    startTimeoutMs: value(
      "--start-timeout <duration>",
      "give up when no pod has run for this long (default: 5m)",
      duration,
    ),
    keepJob: toggle("--keep-job", "leave the Job and its RBAC objects in place"),
  },
};

export const naming = {
  heading,
  flags: { name: value("--name <name>", "the name of the Job or plugin (default: seatrial)", objectName) },
};
