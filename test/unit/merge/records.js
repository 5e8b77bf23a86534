// Writes records as runs would, with times in milliseconds since the run started.
export const epoch = Date.UTC(2026, 0, 5, 10);

/**
 * A case is `{ name, from, to, status, problems, explanation }`, or only its name. `more` are other events, each with
 * its `at`. `startsAt` moves the whole run.
 */
export function runEvents({ cases = [], shard, status, problems = [], more = [], startsAt = 0, name = "suite" } = {}) {
  const full = cases.map((one, id) => {
    const given = typeof one === "string" ? { name: one } : one;
    return { id, from: 100 * id + 10, to: 100 * id + 90, status: given.problems ? "failed" : "passed", ...given };
  });
  const found = full.map(({ id, name }) => ({
    ...{ id, name, group: "tests" },
    ...{ directory: `tests/${name}`, rerun: `seatrial test --test ${name}` },
  }));
  const events = [
    { at: 0, type: "run-started", format: 1, id: `run-${startsAt}-${shard?.index}`, version: "0.1.0", name },
    { at: 0, type: "cluster-chosen", description: "context test" },
    ...(shard ? [{ at: 0, type: "shard", split: "abc", ...shard }] : []),
    { at: 0, type: "cases-found", cases: found, parallel: 2 },
    ...full.flatMap(({ id, name, from, to, status, problems = [], explanation }) => [
      { at: from, type: "case-started", case: id, namespace: `ns-${name}` },
      { at: from, type: "step-started", case: id, role: "step", name: "0-create", assertions: 1 },
      { at: to, type: "step-finished", case: id, problems, explanation },
      { at: to, type: "case-finished", case: id, status },
    ]),
    ...more,
  ].sort((a, b) => a.at - b.at);
  const verdict = status ?? (full.some((one) => one.status === "failed") ? "failed" : "passed");
  events.push({ at: events.at(-1).at + 10, type: "run-finished", status: verdict, problems });
  return events.map((event) => shifted(event, epoch + startsAt));
}

function shifted(event, by) {
  const times = ["at", "from", "to"].filter((key) => key in event).map((key) => [key, event[key] + by]);
  const findings = event.findings?.map((finding) => shifted(finding, by));
  const listed = event.times && { times: event.times.map((time) => time + by) };
  return { ...event, ...Object.fromEntries(times), ...(findings && { findings }), ...listed };
}

export const linesOf = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join("");

export const record = (options) => linesOf(runEvents(options));

/** The record of a run that was killed while it wrote the first event of a type. */
export function killedAt(type, options) {
  const text = record(options);
  return text.slice(0, text.indexOf(`"type":"${type}"`));
}

export const interval = (lane, subject, from, to, more) => ({
  ...{ at: to, type: "interval", lane, subject, from, to },
  ...{ level: "info", message: `${subject} at ${from}`, ...more },
});

export const output = (at, ...lines) => ({ at, type: "controller-output", controller: "manager", lines });

export const request = (at, more) => ({
  ...{ at, from: at - 1, type: "request", controller: "manager", verb: "update", code: 200 },
  ...{ group: "apps", resource: "deployments", kind: "Deployment", name: "web", ...more },
});
