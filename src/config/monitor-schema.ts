// The `monitors` field of a TestSuite, and the `expectedDisruption` field of a TestStep.
import * as z from "zod";
import { atLeast, duration, fields, flag, partialObject, text, texts } from "../formats/common/schema-parts.ts";

const filled = text.regex(/\S/, "it must say something");
const pattern = (what: string) => text.describe(`A regular expression for ${what}`).optional();
const namespace = text.regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, "it is not the name of a namespace");
const ownName = text.regex(/^\w[\w.-]*$/, "it must be letters, digits, dots and dashes");

const endpoint = z.strictObject({
  name: ownName,
  url: text.describe("Must answer a GET with a status from 200 to 399").optional(),
  contains: text.describe("Text that the URL's answer must hold").optional(),
  insecure: flag.describe("Accepts any certificate").optional(),
  service: text.describe("NAMESPACE/NAME of a Service that must keep a ready address").optional(),
  startsDown: flag.describe("Time before its first answer does not count").optional(),
  budget: duration.describe("In place of thresholds.disruption").optional(),
});

const exception = z.strictObject({
  monitor: text,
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
    .describe("report shows findings, enforce makes them count, and off runs no monitor"),
  stability: z.enum(["stable", "disruptive"]).describe("disruptive is for suites that cause outages on purpose"),
  only: texts.describe("The monitors to run; all by default"),
  disable: texts.describe("Monitors not to run"),
  namespaces: z.array(namespace).describe("Watches only these, and the cases' own"),
  kinds: z.array(z.strictObject({ apiVersion: filled, kind: filled })).describe("More kinds to watch"),
  exclusive: flag.describe("Nobody else uses the cluster, so whatever appears and stays is leaked"),
  timeout: duration.describe("The limit on each phase of a monitor; 30s by default"),
  sampleInterval: duration.describe("Between two requests to the API server or an endpoint; 300ms by default"),
  thresholds: fields({
    disruption: duration.describe("Outage in all, for each target and kind of connection; 1s"),
    podWait: duration.describe("For a pod to be scheduled and started; 1m"),
    restarts: atLeast(0).describe("Crashes of one container; 3"),
    repeatedEvents: atLeast(1).describe("Times that one Event comes; 20"),
    conditionFlips: atLeast(0).describe("Changes of one condition in a minute; 4"),
    writes: atLeast(1).describe("Writes to one object in 10 s; 30"),
    roundTrips: atLeast(0).describe("Of one field between two managers; 2"),
    leaderless: duration.describe("Between a lease's release and its next holder; 10s"),
  }).describe("The most that is tolerated"),
  endpoints: z.array(endpoint).describe("URLs and Services that must stay up"),
  logPatterns: z.array(filled).describe("Regular expressions for more lines that no log may have"),
  exceptions: z.array(exception).describe("Known findings, which are shown and do not count"),
  modules: z
    .array(
      z.strictObject({
        path: filled.describe("From the folder of this file"),
        name: ownName.describe("Default: the file's name, without its ending").optional(),
        options: partialObject.describe("For the monitor to read").optional(),
      }),
    )
    .describe("Monitors of your own"),
});

export type MonitorFields = z.infer<typeof monitors>;
