// The config file: a TestSuite. kuttl's format reads the fields that shape the cases, and the rest are about the run.

import * as z from "zod";
import { atLeast, duration, fields, flag, ours, text, texts, whole } from "../formats/common/schema-parts.ts";
import { suiteShape } from "../formats/kuttl/schema.ts";
import { controller } from "./controller-schema.ts";
import { execAnswer } from "./exec-schema.ts";
import { explore } from "./explore-schema.ts";
import { monitors } from "./monitor-schema.ts";

export const testSuite = fields({
  ...suiteShape,
  parallel: whole.describe("How many cases run at once. Default, and for 0: 8"),
  startControlPlane: flag.describe("Starts etcd and the API server, with no controllers"),
  controlPlaneArgs: texts.describe(
    "More flags for the API server of `startControlPlane` or `local`, each as `--name=value`",
  ),
  attachControlPlaneOutput: flag.describe("Prints the control plane's logs"),
  startKIND: flag.describe("Starts a kind cluster"),
  kindConfig: text.describe("The path of kind's config file"),
  kindContext: text.describe("The kind cluster's name. Default: `kind`"),
  kindNodeCache: flag.describe("Keeps each kind node's images in a volume between runs"),
  kindContainers: texts.describe("Images to load into the kind cluster"),
  skipClusterDelete: flag.describe("Leaves the started cluster running"),
  artifactsDir: text.describe("The folder for reports. Default: the working directory"),
  reportFormat: text.describe("The reports to write, with commas between: `xml`, `json`, `tap`, `html`, `intervals`"),
  reportName: text.describe("The reports' file name, without its extension. Default: `kuttl-report`"),
  reportGranularity: text.describe("Whether a JUnit testcase is a `step` (the default) or a whole `test`"),
  startKUDO: flag.describe("Runs KUDO's manager from PATH as a controller"),
  controllers: z.array(controller).describe("Operators to run as local processes"),
  exec: ours(z.array(execAnswer), "Canned answers to the commands that controllers run in simulated pods"),
  isolateControllers: ours(flag, "Runs the controllers in a network namespace with no route out. Needs Linux"),
  local: ours(flag, "Runs on the local cluster, whose nodes are simulated"),
  containers: ours(flag, "Gives the local cluster a real node, which runs containers. It stands in for `startKIND`"),
  loadImages: ours(texts, "Archives, or images of Docker or podman, for that node or for kind"),
  nodes: ours(atLeast(1), "How many nodes the local cluster has, up to 100. Default: 3"),
  serviceCIDR: ours(
    z.cidrv4("it must be a range of IPv4 addresses, such as 10.96.0.0/16"),
    "The addresses of the local cluster's Services. Default: ones that cannot be dialled",
  ),
  kubernetesVersion: ours(text, "The version of the cluster that the run starts, such as `1.34` or `1.34.3`"),
  retries: ours(atLeast(0), "How many times a failed case is retried. Default: 0"),
  failFast: ours(flag, "Starts no case after one has failed"),
  maxTime: ours(duration, "Fails the run when it has taken this long"),
  explore: ours(explore, "Settings of `seatrial explore`"),
  monitors: ours(monitors, "Settings of the monitors, which watch the cluster while the cases run"),
});

export type TestSuiteFields = z.infer<typeof testSuite>;
