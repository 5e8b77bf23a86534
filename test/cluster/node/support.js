// For the tests of the real node.
import { test as base, inject } from "vitest";
import { Space } from "../local/support.js";

// The first to ask waits for the cluster to start, which should not count against a test's time.
const kubeconfig = inject("nodeKubeconfig");

export const image = "seatrial.test/busybox:1";

/** A container that runs a shell script. */
export const shell = (script, more) => ({ name: "main", image, command: ["sh", "-c", script], ...more });

export const podSpec = (container, more) => ({ terminationGracePeriodSeconds: 0, containers: [container], ...more });

export const pod = (name, container, spec) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, labels: { app: name } },
  spec: podSpec(container, spec),
});

/** Serves its own name on port 80. */
export const webPod = (name, spec) =>
  pod(
    name,
    shell(`echo ${name} > /tmp/index.html; exec httpd -f -h /tmp`, {
      ports: [{ name: "http", containerPort: 80 }],
      readinessProbe: { httpGet: { port: 80 }, periodSeconds: 1 },
    }),
    spec,
  );

/** With the node's network and processes, and its whole file system at /host. */
export const privilegedPod = (name) =>
  pod(
    name,
    shell("sleep 1000", {
      securityContext: { privileged: true },
      volumeMounts: [{ name: "host", mountPath: "/host" }],
    }),
    { hostNetwork: true, hostPID: true, hostIPC: true, volumes: [{ name: "host", hostPath: { path: "/" } }] },
  );

export const service = (name, spec) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { selector: { app: name }, ports: [{ port: 80 }], ...spec },
});

/** A script that prints what a server answers. Static busybox's wget cannot look up names. */
export const fetching = (host, port = 80, seconds = 10) =>
  `printf 'GET / HTTP/1.0\\r\\n\\r\\n' | nc -w ${seconds} ${host} ${port}`;

export class NodeSpace extends Space {
  async start(manifest) {
    await this.create("Pod", manifest);
    return this.untilReady(manifest.metadata.name);
  }

  exec = (name, script) => this.kubectl(["exec", name, "--", "sh", "-c", script]);
}

/** vitest's `test`, with a `space` in the shared cluster with a real node for each. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads the pattern to learn what a fixture needs
  space: async ({}, use) => {
    const space = await new NodeSpace(kubeconfig).open();
    await use(space);
    await space.delete("Namespace", space.namespace).finally(space.close);
  },
});
