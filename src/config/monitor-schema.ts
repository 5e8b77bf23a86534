// The `monitors` field of a TestSuite, and the `expectedDisruption` field of a TestStep.
import * as z from "zod";
import { atLeast, duration, fields, flag, partialObject, text, texts } from "../formats/common/schema-parts.ts";

const filled = text.regex(/\S/, "it must say something");
const pattern = (what: string) => text.describe(`A regular expression for ${what}`).optional();
const namespace = text.regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, "it is not the name of a namespace");
const ownName = text.regex(/^\w[\w.-]*$/, "it must be letters, digits, dots and dashes");

const endpoint = z.strictObject({
  name: ownName.describe("Names it in findings"),
  url: text.describe("Must answer a GET with a status from 200 to 399").optional(),
  contains: text.describe("Text that the URL's answer must hold").optional(),
  insecure: flag.describe("Accepts any certificate").optional(),
  service: text.describe("NAMESPACE/NAME of a Service that must keep a ready address").optional(),
  startsDown: flag.describe("Time before its first answer does not count").optional(),
  budget: duration.describe("The outage that is tolerated, in place of `thresholds.disruption`").optional(),
});

const exception = z.strictObject({
  monitor: text.describe("The monitor whose findings are excused"),
  reason: filled.describe("Why the finding does not count"),
  message: pattern("a part of the finding's text"),
  namespace: pattern("the whole namespace"),
  kind: pattern("the whole kind"),
  name: pattern("the whole name"),
});

export const monitors = fields({
  // YAML reads a bare `off` as false.
  mode: z
    .union([z.enum(["report", "enforce", "off"]), z.literal(false)], { error: "it must be report, enforce or off" })
    .describe("`report` (the default) shows findings, `enforce` lets them fail the run, and `off` runs no monitor"),
  stability: z.enum(["stable", "disruptive"]).describe("`disruptive` is for suites that cause outages on purpose"),
  only: texts.describe("The monitors to run; all by default"),
  disable: texts.describe("Monitors not to run"),
  namespaces: z.array(namespace).describe("Watches only these namespaces and the cases' own"),
  kinds: z.array(z.strictObject({ apiVersion: filled, kind: filled })).describe("More kinds to watch"),
  exclusive: flag.describe("Nobody else uses the cluster, so whatever appears and stays is leaked"),
  timeout: duration.describe("The time limit for each phase of a monitor. Default: 30s"),
  sampleInterval: duration.describe("How often the API server and each endpoint are probed. Default: 300ms"),
  thresholds: fields({
    disruption: duration.describe("Total outage of one target, on new or on reused connections. Default: 1s"),
    podWait: duration.describe("Time for a pod to be scheduled and started. Default: 1m"),
    restarts: atLeast(0).describe("Crashes of one container. Default: 3"),
    repeatedEvents: atLeast(1).describe("Occurrences of one Event. Default: 20"),
    conditionFlips: atLeast(0).describe("Changes of one condition in a minute. Default: 4"),
    writes: atLeast(1).describe("Writes to one object in 10 s. Default: 30"),
    roundTrips: atLeast(0).describe("Times that one field goes back and forth between two managers. Default: 2"),
    leaderless: duration.describe("Time from a lease's release to its next holder. Default: 10s"),
  }).describe("The highest values that are tolerated"),
  endpoints: z.array(endpoint).describe("URLs and Services that must stay up"),
  logPatterns: z.array(filled).describe("Regular expressions for more lines that no log may have"),
  exceptions: z.array(exception).describe("Known findings, which are shown and do not count"),
  modules: z
    .array(
      z.strictObject({
        path: filled.describe("The module, relative to this config file"),
        name: ownName.describe("The monitor's name. Default: the file's, without its extension").optional(),
        options: partialObject.describe("Passed to the monitor as `context.options`").optional(),
      }),
    )
    .describe("Monitors of your own"),
});

export type MonitorFields = z.infer<typeof monitors>;
