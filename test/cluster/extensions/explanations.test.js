import { expect } from "vitest";
import { describeCases, fails, passes } from "../../support/cases.js";
import { configMap, script, testAssert, v1 } from "../../support/cli.js";
import { object } from "../kuttl/support.js";
import { deployment, kubectl, pod, soon, statusOf } from "./support.js";

const anyPod = (status) => ({ apiVersion: "v1", kind: "Pod", status });
const waiting = (reason) => anyPod({ containerStatuses: [{ state: { waiting: { reason } } }] });
const event = (reason) => ({ apiVersion: "v1", kind: "Event", reason });

/** Waits until the fault shows, so that the short wait that follows has something to explain. */
const blocked = (web, shown, more = []) => ({
  "0-a.yaml": [web, ...more],
  "0-assert.yaml": shown,
  "1-assert.yaml": [soon(), statusOf(web, { readyReplicas: 2 })],
});

const password = "hunter2-of-the-operator";
const claim = object("v1", "PersistentVolumeClaim", "data", {
  spec: { storageClassName: "none", accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
});
const write = (manager, state) => `${kubectl} patch cm a --field-manager ${manager} -p '{"data":{"state":"${state}"}}'`;
const talker = { "0-a.yaml": pod("p", { logs: "listening on 8080" }) };

describeCases(
  "a failure explains itself",
  {
    "the cause comes first, and the chain leads to it": fails(
      blocked(deployment("web", { fault: "image-pull" }), [waiting("ImagePullBackOff"), event("Failed")]),
      /after .*\n\n {2}cause: Pod web-\S+: container app: (ImagePullBackOff|ErrImagePull)/,
      /Deployment web: .*\n +└ ReplicaSet web-\S+: .*\n +└ Pod web-/,
      /warnings:\n.*Warning Failed Pod/s,
    ),
    "the log of the container that crashed is shown, without the operator's Secret": fails(
      {
        "0-0.yaml": script(`${kubectl} create secret generic made --from-env-file=secret.env`),
        "secret.env": `password=${password}\n`,
        ...blocked(
          deployment("web", { fault: "crash-loop", logs: `panic: cannot log in with ${password}` }),
          waiting("CrashLoopBackOff"),
        ),
      },
      /before its last restart:\n +\| panic: cannot log in with \*\*\*/,
    ),
    "a claim that holds a pod up is in the chain": fails(
      blocked(
        deployment("web", {}, { volumes: [{ name: "d", persistentVolumeClaim: { claimName: "data" } }] }),
        event("ProvisioningFailed"),
        [claim],
      ),
      /cause: PersistentVolumeClaim data: it is Pending.*"none" not found/,
    ),
    "a field's values are listed with who wrote them": fails(
      {
        "0-a.yaml": configMap("a", { state: "new" }),
        "1-assert.yaml": [
          testAssert({
            timeout: 20,
            commands: [{ script: `[ -e done ] || { ${write("left", "one")}; ${write("right", "two")}; touch done; }` }],
          }),
          configMap("a", { state: "three" }),
        ],
      },
      /history .*"new" {2}by seatrial\n.*"one" {2}by left\n.*"two" {2}by right/,
      { not: "cause:" },
    ),
    "a log that says what it must": passes({
      ...talker,
      "0-assert.yaml": v1.testAssert({ logs: [{ pod: "p", matches: "on \\d+$" }] }),
    }),
    "a log that says what it must not": fails(
      {
        ...talker,
        "0-assert.yaml": anyPod({ phase: "Running" }),
        "1-assert.yaml": soon({ timeout: 5, logs: [{ labels: { app: "p" }, notContains: "listening" }] }),
      },
      'contains "listening"',
    ),
    "having no pod satisfies no log check": fails(
      { "0-assert.yaml": soon({ timeout: 5, logs: [{ pod: "p", notContains: "panic" }] }) },
      "there is no Pod p",
    ),
  },
  {
    cluster: "local",
    args: ["--report=xml", "--record=record"],
    after: {
      "the report has the cause too, and says that nothing ran": ({ project, result }) => {
        expect(project.read("kuttl-report.xml")).toMatch(/cause: Pod web-.*held up by:/s);
        for (const text of [project.read("kuttl-report.xml"), result.stdout])
          expect(text).toContain("no container ran");
      },
      "the Secret is nowhere": ({ project, result }) => {
        const texts = [result.output, project.read("kuttl-report.xml"), project.read("record/events.jsonl")];
        for (const text of texts) expect(text).not.toContain(password);
      },
      "the record holds the final state of a passing case's objects": ({ project }) => {
        const events = project.read("record/events.jsonl").trim().split("\n").map(JSON.parse);
        const { case: id } = events.find(({ status, type }) => type === "case-finished" && status === "passed");
        const { objects } = events.find((one) => one.type === "final-state" && one.case === id);
        expect(objects).toMatchObject([{ kind: "Pod", status: { phase: "Running" } }]);
      },
    },
  },
);
