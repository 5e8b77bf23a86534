// A simulated node proves nothing about a container.
import { briefly, describeCases, fails, passes } from "../../support/cases.js";
import { configMap, script, test, testAssert, v1 } from "../../support/cli.js";

const spec = (more) => ({
  restartPolicy: "Never",
  containers: [{ name: "c", image: "busybox", command: ["false"], ...more }],
});
const job = (fields) => ({ apiVersion: "batch/v1", kind: "Job", metadata: { name: "check" }, ...fields });
const newJob = (annotations) => job({ spec: { template: { metadata: { annotations }, spec: spec() } } });
const succeeded = job({ status: { succeeded: 1 } });
const pod = (fields, annotations) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "client", annotations },
  ...fields,
});
const running = { "0-a.yaml": pod({ spec: spec() }), "0-assert.yaml": pod({ status: { phase: "Running" } }) };
const says = (place) => [new RegExp(`${place}:\\d+: needs real nodes`), "requires.realNodes"];
const operator = { apiVersion: "v1", kind: "Pod", metadata: { name: "db-operator" }, spec: spec() };

describeCases(
  "on simulated nodes, a case that",
  {
    "asserts its own Job's result fails": fails(
      { "0-a.yaml": newJob(), "0-assert.yaml": succeeded },
      ...says("0-assert.yaml"),
    ),
    "asserts the result of a Job that its command made fails": fails(
      { "0-a.yaml": script("kubectl -n $NAMESPACE create job check --image busybox"), "0-assert.yaml": succeeded },
      ...says("0-assert.yaml"),
    ),
    "waits for its Job with kubectl fails": fails(
      {
        "0-a.yaml": newJob(),
        "1-a.yaml": script("kubectl -n $NAMESPACE wait --for=condition=complete job/check --timeout 60s"),
      },
      ...says("1-a.yaml"),
    ),
    "reads its Job's result in CEL fails": fails(
      {
        "0-a.yaml": newJob(),
        "0-assert.yaml": testAssert({
          resourceRefs: [{ apiVersion: "batch/v1", kind: "Job", name: "check", ref: "job" }],
          assertAll: [{ celExpr: "job.status.succeeded == 1" }],
        }),
      },
      ...says("0-assert.yaml"),
    ),
    "asserts its own Pod's result fails at once": fails(
      { "0-a.yaml": pod({ spec: spec() }), "0-assert.yaml": pod({ status: { phase: "Succeeded" } }) },
      ...says("0-assert.yaml"),
    ),
    "says how its Job ends passes": passes({
      "0-a.yaml": newJob({ "seatrial/exit-code": "0" }),
      "0-assert.yaml": succeeded,
    }),
    "asserts the result of a Job that the operator made passes": passes({
      "job.yaml": newJob(),
      "0-a.yaml": script("kubectl -n $NAMESPACE create -f job.yaml --field-manager db-operator"),
      "0-assert.yaml": succeeded,
    }),
    "asserts only that its Pod runs passes": passes(running),
    "hides a refused exec fails": fails(
      { ...running, "1-a.yaml": script("! kubectl -n $NAMESPACE exec client -- test -f /bad >/dev/null 2>&1") },
      ...says("1-a.yaml"),
      "exec to Pod client",
    ),
    "asserts that an exec fails, fails": fails(
      {
        ...running,
        "1-assert.yaml": testAssert({
          commands: [{ script: "! kubectl -n $NAMESPACE exec client -- true 2>/dev/null" }],
        }),
      },
      ...says("1-assert.yaml"),
    ),
    "is refused a port-forward in the background fails": fails(
      {
        ...running,
        "1-a.yaml": script("kubectl -n $NAMESPACE port-forward client :80 2>/dev/null; touch ended", {
          background: true,
        }),
        "1-assert.yaml": testAssert({ commands: [{ script: "test -e ended" }] }),
      },
      "needs real nodes: port-forward to Pod client",
    ),
    "asserts that a log lacks something fails": fails(
      { ...running, "1-assert.yaml": v1.testAssert({ logs: [{ pod: "client", notContains: "panic" }] }) },
      ...says("1-assert.yaml"),
    ),
    "misspells a fault fails": fails(
      { ...running, "0-a.yaml": pod({ spec: spec() }, { "seatrial/fault": "crash-lop" }) },
      "did not get its fault",
      'did you mean "crash-loop"',
    ),
    "waits for an operator that is only a pod says so": fails(
      { "0-a.yaml": operator, "0-assert.yaml": [briefly(), configMap("answer")] },
      /cause: the operator is only a simulated pod.*controllers:/,
    ),
    "has a stuck pod beside that operator names the pod": fails(
      {
        "0-a.yaml": [operator, pod({ spec: spec() }, { "seatrial/fault": "image-pull" })],
        "0-assert.yaml": pod({
          status: { containerStatuses: [{ state: { waiting: { reason: "ImagePullBackOff" } } }] },
        }),
        "1-assert.yaml": [briefly(), running["0-assert.yaml"]],
      },
      /cause: Pod client: .*(ImagePullBackOff|ErrImagePull)/,
    ),
    "has an operator of its own passes": passes({
      "0-a.yaml": operator,
      "1-a.yaml": script("touch ../../deployed; until [ -e ../../failed ]; do sleep 0.2; done"),
    }),
    "fails beside that one does not blame it": fails(
      {
        "0-a.yaml": script("until [ -e ../../deployed ]; do sleep 0.2; done"),
        "1-a.yaml": v1.testStep({ finally: [{ script: "touch ../../failed" }] }),
        "1-assert.yaml": [briefly(), configMap("answer")],
      },
      "ConfigMap answer does not exist",
      { not: "only a simulated pod" },
    ),
  },
  { cluster: "local" },
);

test("--in-cluster gives no pass, since simulated nodes end a Job's pods without running them", async ({
  project,
  expect,
}) => {
  project.write({ "t/a/0-a.yaml": configMap("a") });
  const result = await project.run("test t --in-cluster --job-namespace default", { cluster: "local" });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("the node is simulated") });
});
