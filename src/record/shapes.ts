// What a stored event must hold before a report may rely on it. Unknown types and fields are a later release's.

import * as z from "zod";
import { formatPath, type JsonPath } from "../data/json.ts";
import { isCaseCoverage } from "./case-coverage.ts";
import type { EventBody, RunEvent } from "./events.ts";

const text = z.string();
const texts = z.array(text);
// JSON writes a number that is not finite as null, which must not cost a run its reports.
const number = z.number().nullable();
const whole = z.int().nonnegative();
/** What a Date can hold. */
const instant = z.number().min(-8e15).max(8e15);
const time = instant.nullable();
const map = z.record(text, text);
const path = z.array(z.union([text, whole]));
const source = z.object({ file: text, line: number.optional() });
const optional = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).partial().shape;

const problem = z.object({
  message: text,
  ...optional({
    source,
    cause: text,
    object: z.object({ apiVersion: text, kind: text, ...optional({ name: text, namespace: text, labels: map }) }),
    differences: z.array(z.object({ path, expected: text, actual: text, ...optional({ line: number, hint: text }) })),
    fields: z.array(path),
    history: z.array(
      z.object({ path, values: z.array(z.object({ afterMs: number, value: text, manager: text.optional() })) }),
    ),
    notes: texts,
    output: text,
  }),
});

const explanation = z.object({
  cause: text.optional(),
  sections: z.array(z.object({ title: text, lines: texts, shown: number.optional() })),
});

const foundCase = z.object({
  id: whole,
  name: text,
  group: text,
  directory: text,
  rerun: text,
  ...optional({ repetition: number, isSolitary: z.boolean() }),
});

const stretch = { from: time, to: time, message: text, locator: map.optional() };
const change = z.object({ path: text, before: text, after: text, manager: text.optional() });

const permission = { controller: text, verb: text, group: text, resource: text, namespace: text.optional() };
const grantedRule = z.object({
  ...{ verbs: texts, apiGroups: texts, resources: texts, role: text },
  ...optional({ resourceNames: texts, namespace: text, source }),
});

const flag = z.boolean();
const rights = { group: text, resource: text, verbs: texts, ...optional({ namespace: text, resourceNames: texts }) };
const rightsCoverage = z.object({
  controller: text,
  granted: z.array(z.object({ ...rights, role: text, source: source.optional(), unused: texts })).optional(),
  needed: z.array(z.object(rights)),
});
const specCoverage = z.object({
  ...{ path: text, set: flag },
  ...optional({ changed: flag, removed: flag, values: z.array(z.object({ value: text, set: flag })) }),
});
const kindCoverage = z.object({
  ...{ apiVersion: text, kind: text, spec: z.array(specCoverage) },
  status: z.array(z.object({ path: text, asserted: flag })),
});

const goCoverage = z.object({
  mode: text,
  files: z.array(z.object({ name: text, blocks: z.array(z.array(number).length(6)) })),
});

const exploredWrite = z.object({
  ...{ ms: number, text },
  ...optional({ code: whole, message: text, changes: z.array(change), count: whole, isFault: flag, matters: flag }),
});
const exploredRun = z.object({ title: text, steps: z.array(z.object({ name: text, writes: z.array(exploredWrite) })) });

const fields = {
  "run-started": { format: whole, id: text, version: text, name: text },
  "cluster-chosen": { description: text },
  "cluster-simulated": {},
  shard: { index: whole, of: whole, split: text, total: whole },
  "cases-found": { cases: z.array(foundCase), parallel: number },
  "case-started": { case: whole, namespace: text, retriesLeft: number.optional() },
  "step-started": {
    case: whole,
    role: z.enum(["setup", "hook", "step", "cleanup"]),
    name: text,
    assertions: number,
    expects: texts.optional(),
  },
  "step-finished": { case: whole, problems: z.array(problem), ...optional({ skipped: text, explanation }) },
  "operation-finished": { case: whole, name: text, startedAt: time, message: text.optional() },
  "final-state": { case: whole, objects: z.array(z.looseObject({})) },
  "cause-found": { case: whole, cause: text },
  "case-paused": { case: whole, text },
  "attempt-failed": { case: whole },
  "case-finished": {
    case: whole,
    status: z.enum(["passed", "flaky", "failed", "skipped", "interrupted"]),
    reason: text.optional(),
  },
  log: { case: whole.optional(), kind: text, text, times: z.array(time).optional() },
  interval: {
    ...stretch,
    lane: text,
    subject: text,
    level: z.enum(["info", "warning", "error"]),
    ...optional({ case: whole, reason: text, changes: z.array(change), excused: text }),
  },
  "controller-rights": { controller: text, user: text, rules: z.array(grantedRule).optional() },
  request: {
    ...permission,
    from: time,
    code: whole,
    ...optional({ kind: text, name: text, message: text, notes: texts, count: whole }),
    ...optional({ changes: z.array(change), ignored: z.array(change), isInjected: z.boolean() }),
  },
  "permission-used": permission,
  "watch-started": { controller: text, group: text, resource: text, ...optional({ namespace: text, selector: text }) },
  "controller-output": { controller: text, lines: texts, leftOut: whole.optional() },
  coverage: {
    cases: whole,
    kinds: z.array(kindCoverage),
    controllers: z.array(rightsCoverage),
    gaps: texts,
    go: goCoverage.optional(),
  },
  "case-coverage": { coverage: z.custom(isCaseCoverage) },
  "fault-fired": { case: whole, controller: text, text },
  "explore-finding": {
    ...{ case: whole, id: text, title: text, done: text, notes: texts, trials: texts, faulty: exploredRun },
    category: z.enum(["bug", "time-travel", "arguable"]),
    differences: z.array(z.object({ object: text, path: text.optional(), expected: text, actual: text })),
    ...optional({ reference: exploredRun, folder: text, rerun: text, excused: text }),
  },
  "explore-summary": {
    ...{ seed: text, passed: whole, differed: whole, left: whole, resumed: whole, medianTrialMs: number.optional() },
    unconfirmed: whole.optional(),
    notTested: z.array(z.object({ reason: text, count: whole })),
  },
  "monitor-result": {
    enforced: z.boolean().optional(),
    monitor: text,
    name: text,
    heading: text.optional(),
    status: z.enum(["passed", "flaky", "failed", "skipped"]),
    reason: text.optional(),
    findings: z.array(z.object({ ...stretch, cases: z.array(whole), excused: text.optional() })),
  },
  warning: { message: text, ...optional({ case: whole, source, folded: z.boolean() }) },
  "run-finished": { status: z.enum(["passed", "failed", "error", "interrupted"]), problems: z.array(problem) },
} satisfies { [Type in EventBody["type"]]: Record<Exclude<keyof (EventBody & { type: Type }), "type">, z.ZodType> };

const unknownEvent = z.object({ at: instant, origin: text.optional() });
const shapes = new Map(Object.entries(fields).map(([type, shape]) => [type, unknownEvent.extend(shape)]));

/** The first field that is missing or of the wrong kind. */
export function badField(event: RunEvent): string | undefined {
  const [issue] = (shapes.get(event.type) ?? unknownEvent).safeParse(event).error?.issues ?? [];
  return issue && formatPath(issue.path as JsonPath);
}
