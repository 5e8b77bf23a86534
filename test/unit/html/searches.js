// The record of a search, modelled on a crash that loses a claim's resize.
import { runEvents } from "../merge/records.js";

export const write = (text, more) => ({ ms: 0, text, code: 200, ...more });
export const fault = (text) => ({ ms: 0, text, isFault: true });
const timed = (writes) => writes.map((one, n) => ({ ...one, ms: 14 + 37 * n }));
const step = (name, ...writes) => ({ name, writes: timed(writes) });
const field = (path, before, after) => ({ changes: [{ path, before, after }] });

const claim = "PersistentVolumeClaim persistence-hello-server-0";
const storage = "spec.resources.requests.storage";
const children = [
  "Service hello",
  "Secret hello-default-user",
  "ConfigMap hello-server-conf",
  "StatefulSet hello-server",
];
const creations = children.map((child) => write(`create ${child}`, { code: 201 }));
const creation = step("create the sample", ...creations);
const grow = "set spec.persistence.storage to 15Gi";
const status = write("update RabbitmqCluster hello status", field("status.observedGeneration", "1", "2"));
const [deletion, remaking] = ["delete", "create"].map((verb) => write(`${verb} StatefulSet hello-server`));
const resize = write(`update ${claim}`, { ...field(storage, '"10Gi"', '"15Gi"'), matters: true });

export const crashBug = {
  id: "persistentvolumeclaim-storage-3fa2c1",
  category: "bug",
  title: `${claim} has the wrong ${storage} after a crash`,
  done: `create the sample; ${grow}; crash after delete StatefulSet hello-server`,
  differences: [{ object: claim, path: storage, expected: '"15Gi"', actual: '"10Gi"' }],
  notes: [`the write that was lost: update ${claim}`],
  reference: { title: "with no fault", steps: [creation, step(grow, deletion, resize, remaking, status)] },
  faulty: {
    title: "with the fault",
    steps: [
      creation,
      step(
        grow,
        deletion,
        fault("killed after delete StatefulSet hello-server"),
        write("update Service hello", { count: 3 }),
        remaking,
        { ...status, code: 409, changes: undefined, message: "the object has been modified" },
        status,
      ),
    ],
  },
  trials: [`${grow}, crash after delete StatefulSet hello-server`, `${grow}, fail update ${claim}`],
  folder: "findings/persistentvolumeclaim-storage-3fa2c1",
  rerun: "seatrial test --local findings --test persistentvolumeclaim-storage-3fa2c1",
};

const annotate = "set spec.service.annotations to {team: shop}";
export const rollbackBug = {
  id: "service-annotations-91be07",
  category: "bug",
  title: "Service hello keeps metadata.annotations.team after a rollback",
  done: `create the sample; ${annotate}; roll back`,
  differences: [{ object: "Service hello", path: "metadata.annotations.team", expected: "(absent)", actual: '"shop"' }],
  notes: ["the controller changed nothing in Service hello"],
  reference: { title: "created afresh", steps: [creation] },
  faulty: {
    title: "the trial",
    steps: [creation, step(annotate, write("update Service hello"), status), step("roll back", status)],
  },
  trials: [annotate],
  rerun: "seatrial test --local findings --test service-annotations-91be07",
};

export const finding = (id, category, more) => ({
  ...{ id, category, title: `title of ${id}`, done: `what led to ${id}`, notes: [], trials: [`trial of ${id}`] },
  differences: [{ object: "StatefulSet hello-server", expected: "it is never deleted", actual: "it was deleted" }],
  faulty: { title: "the trial", steps: [step("create the sample again", deletion)] },
  ...more,
});

const refused = "a dry run refused the change";

/** Each trial is a case, and the findings and the summary come last. */
export function searchEvents({ findings = [], passed = 2, untested = 0, summary, ...more }) {
  const differed = findings.flatMap(({ trials, title, category, excused }) =>
    trials.map((name) =>
      category === "bug" && !excused
        ? { name, problems: [{ message: title }] }
        : { name, status: "skipped", reason: title },
    ),
  );
  const cases = [
    ...Array.from({ length: passed }, (_, n) => ({ name: `change spec.field${n} from 1 to 2` })),
    ...differed,
    ...Array.from({ length: untested }, (_, n) => ({
      name: `remove spec.field${n}`,
      status: "skipped",
      reason: `not tested: ${refused}`,
    })),
  ];
  const at = 100 * cases.length;
  const told = findings.map((one) => ({
    at,
    type: "explore-finding",
    case: cases.findIndex(({ name }) => name === one.trials[0]),
    ...one,
  }));
  const last = {
    ...{ at, type: "explore-summary", seed: "7", passed, differed: differed.length, left: 0, resumed: 0 },
    ...{ notTested: untested > 0 ? [{ reason: refused, count: untested }] : [], medianTrialMs: 2400, ...summary },
  };
  const events = runEvents({ name: "explore", cases, ...more, more: [...told, last, ...(more.more ?? [])] });
  return events.map((event) =>
    event.type === "case-finished" ? { ...event, reason: cases[event.case].reason } : event,
  );
}
