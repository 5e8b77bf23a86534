// Pods as a kubelet reports them when a webhook has added a container that never ends.
import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { JobFollower } from "../../../src/distribute/job/follow.ts";
import { Client } from "../../../src/kube/client.ts";

const job = { name: "j", namespace: "n", uid: "u" };
const podOf = ([phase, state], index) => ({
  metadata: {
    ...{ name: `j-${index}`, namespace: "n", labels: { "batch.kubernetes.io/controller-uid": job.uid } },
    annotations: { "batch.kubernetes.io/job-completion-index": String(index) },
  },
  status: {
    phase,
    containerStatuses: [
      { name: "istio-proxy", state: { running: {} } },
      { name: "seatrial", state },
    ],
  },
});

/** Gives the pods if the wait ends at the first look, and otherwise "waiting". */
async function follow(pods, startTimeoutMs = 0) {
  const lists = { jobs: [{ metadata: job, spec: { completions: 2 } }], pods: pods.map(podOf), configmaps: [] };
  const resources = Object.entries({ Job: "jobs", Pod: "pods", ConfigMap: "configmaps" }).map(([kind, name]) => ({
    ...{ kind, name, namespaced: true, verbs: ["list", "watch"] },
  }));
  const client = new Client({
    waitFor: (shared) => shared,
    async request({ path }) {
      const items = lists[/(\w+)\?/.exec(path)?.[1]];
      return {
        status: 200,
        body: JSON.stringify(items ? { items, metadata: { resourceVersion: "1" } } : { resources }),
      };
    },
    stream: async ({ signal }) => ({ status: 200, body: new PassThrough({ signal }) }),
  });
  let looks = 0;
  const onView = () => {
    if (++looks > 1) throw new Error("waiting");
  };
  const follower = new JobFollower(client, job, { startTimeoutMs, onView });
  return follower.untilEnd().then(
    () => follower.view.pods.map(({ detail }) => detail),
    ({ message }) => message,
  );
}

const exited = (exitCode) => ["Running", { terminated: { exitCode } }];

test("the wait ends once every shard's own container has", async () => {
  expect(await follow([exited(0), exited(1)])).toEqual(["exit status 0", "exit status 1"]);
  expect(await follow([exited(0), ["Running", { running: {} }]])).toBe("waiting");
  expect(await follow([exited(0)])).toBe("waiting");
});

test("an image that cannot be had is found behind a sidecar", async () => {
  const waiting = { reason: "InvalidImageName", message: "no such name" };
  expect(await follow([["Pending", { waiting }]])).toBe("the Job's pods cannot start: InvalidImageName: no such name");
});

test("a pull that goes on failing is named at the start timeout, and not before", async () => {
  const pods = [["Pending", { waiting: { reason: "ImagePullBackOff", message: 'Back-off pulling image "a:1"' } }]];
  expect(await follow(pods, Number.MIN_VALUE)).toMatch(/^no pod of the Job has run for .*: ImagePullBackOff: .*"a:1"/);
  expect(await follow(pods, 600_000)).toBe("waiting");
});
