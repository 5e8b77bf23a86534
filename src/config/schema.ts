// The config file: a TestSuite. kuttl's format reads the fields that shape the cases, and the rest are about the run.
import * as z from "zod";
import { atLeast, duration, fields, flag, ours, text, texts, whole } from "../formats/common/schema-parts.ts";
import { suiteShape } from "../formats/kuttl/schema.ts";
import { controller } from "./controller-schema.ts";
import { monitors } from "./monitor-schema.ts";

export const testSuite = fields({
  ...suiteShape,
  parallel: whole.describe("How many cases run at once; 8 by default"),
  startControlPlane: flag.describe("Starts etcd and the API server, with no controllers"),
  controlPlaneArgs: texts.describe("Has no effect"),
  attachControlPlaneOutput: flag,
  startKIND: flag.describe("Starts a kind cluster"),
  kindConfig: text,
  kindContext: text,
  kindNodeCache: flag,
  kindContainers: texts,
  skipClusterDelete: flag.describe("Leaves the started cluster running"),
  artifactsDir: text.describe("Where reports go"),
  reportFormat: text.describe("xml, json, html or tap; several with commas"),
  reportName: text,
  reportGranularity: text.describe("step or test"),
  startKUDO: flag.describe("Runs KUDO's manager from PATH as a controller"),
  controllers: z.array(controller).describe("Operators to run as local processes"),
  local: ours(flag, "Runs on the local cluster, whose nodes are simulated"),
  nodes: ours(atLeast(1), "How many nodes the local cluster has"),
  kubernetesVersion: ours(text, "The version of the cluster that the run starts"),
  retries: ours(atLeast(0), "How often a failed case is run again"),
  failFast: ours(flag, "Starts no case after one has failed"),
  maxTime: ours(duration, "The limit on the whole run"),
  monitors: ours(monitors, "What watches the cluster while the cases run"),
});

export type TestSuiteFields = z.infer<typeof testSuite>;
