// What pods go through, but for a resize, which the real node refuses.
// Each scenario gives the real node commands, and the simulator the settings that stand for them.

/** Two busyboxes that no other test has, since a runtime reports an image by any one of its names. */
export const [image, shortImage] = ["seatrial.test/parity:1", "parity:2"];

const shell = (name, script, more) => ({ name, image, command: ["sh", "-c", script], ...more });
const serves = (name, more, onTerm = "exit 0") =>
  shell(name, `trap '${onTerm}' TERM; echo up; while :; do sleep 3600 & wait; done`, more);
/** The simulator has unfinished work end as SIGTERM ends it. */
const works = (name, more) => serves(name, more, "exit 143");
const exits = (name, code, more) => shell(name, `exit ${code}`, more);
const sidecar = { restartPolicy: "Always" };
const app = (more) => ({ containers: [serves("app", more)] });
const probe = (how) => ({ ...how, periodSeconds: 3, timeoutSeconds: 100, failureThreshold: 1000 });
const failing = probe({ exec: { command: ["false"] } });
const mounting = (volume, mount) => ({
  ...app({ volumeMounts: [{ name: "v", mountPath: "/v", ...mount }] }),
  volumes: [{ name: "v", ...volume }],
});
const asking = (requests, more) => app({ resources: { requests }, ...more });

const containersIn = (status) => [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
const condition = (type, expected) => (status) =>
  status.conditions?.some((one) => one.type === type && [one.status, one.reason].includes(expected));
const some = (holds) => (status) => containersIn(status).some(holds);
const both = (first, second) => (status) => first(status) && second(status);
const phase = (name) => (status) => status.phase === name;
const waiting = (reason) => some(({ state }) => state.waiting?.reason === reason);
const running = some(({ state }) => state.running);
const ready = condition("Ready", "True");

const reaches = (spec, reached, options) => async (pod) => {
  await pod.create(spec);
  await pod.agree(reached, options);
};
const loops = (spec) => reaches(spec, waiting("CrashLoopBackOff"), { loops: true });
const isRejected = (spec, reason) => reaches({ pinned: true, ...app(), ...spec }, (status) => status.reason === reason);
const isDeleted = (spec, before, after) => async (pod) => {
  await reaches(spec, before)(pod);
  await pod.delete();
  await pod.agree(phase(after));
};
const creating = (pod, kind, body) =>
  pod.onBoth((side) => side.create(kind, { metadata: { name: pod.name }, ...body }));

const lifecycle = {
  "two containers": isDeleted(
    { containers: [serves("web"), serves("cache", { image: shortImage })] },
    ready,
    "Succeeded",
  ),
  "init and sidecar": isDeleted(
    { initContainers: [exits("setup", 0), serves("proxy", sidecar), exits("migrate", 0)], ...app() },
    ready,
    "Succeeded",
  ),
  "deleted during init": isDeleted(
    { initContainers: [works("setup"), exits("next", 0)], ...app(), settings: { "run-time.setup": "forever" } },
    running,
    "Failed",
  ),
  "killed after the grace period": isDeleted(
    { containers: [serves("app", {}, ":")], terminationGracePeriodSeconds: 2, settings: { "stop-delay": "forever" } },
    ready,
    "Failed",
  ),
  "completes with a sidecar": reaches(
    {
      restartPolicy: "OnFailure",
      initContainers: [
        shell("proxy", "trap 'exit 0' TERM; touch /v/up; sleep 3600 & wait", {
          ...sidecar,
          volumeMounts: [{ name: "v", mountPath: "/v" }],
        }),
      ],
      containers: [
        shell("app", "until [ -e /v/up ]; do sleep 1; done", { volumeMounts: [{ name: "v", mountPath: "/v" }] }),
      ],
      volumes: [{ name: "v", emptyDir: {} }],
      settings: { "exit-code": "0" },
    },
    phase("Succeeded"),
  ),
  "fails with messages": reaches(
    {
      restartPolicy: "Never",
      containers: [
        shell("told", "printf 'no database' >/dev/termination-log; exit 3"),
        shell("logged", "echo panic; sleep 1; exit 3", { terminationMessagePolicy: "FallbackToLogsOnError" }),
      ],
      settings: { "exit-code": "3", "termination-message.told": "no database", "logs.logged": "panic" },
    },
    phase("Failed"),
  ),
  "one of two ends": reaches(
    { restartPolicy: "Never", containers: [exits("a", 0), works("b")], settings: { "exit-code.a": "0" } },
    both(
      running,
      some(({ state }) => state.terminated),
    ),
  ),
  "init fails": reaches(
    {
      restartPolicy: "Never",
      initContainers: [exits("setup", 2), exits("next", 0)],
      ...app(),
      settings: { "exit-code.setup": "2" },
    },
    phase("Failed"),
  ),
  "crash loop": loops({ containers: [exits("app", 1)], settings: { fault: "crash-loop" } }),
  "init crash loop": loops({
    initContainers: [exits("setup", 1)],
    ...app(),
    settings: { "fault.setup": "crash-loop" },
  }),
  "success loop": loops({ containers: [exits("app", 0)], settings: { "exit-code": "0" } }),
  async deadline(pod) {
    await reaches({ restartPolicy: "Never", containers: [works("app")] }, ready)(pod);
    await pod.patch({ spec: { activeDeadlineSeconds: 1 } });
    await pod.agree(phase("Failed"));
  },
  async "ephemeral containers"(pod) {
    await reaches(app(), ready)(pod);
    await pod.patch({ spec: { ephemeralContainers: [serves("stay"), exits("look", 4)] } }, "ephemeralcontainers");
    await pod.simulated.annotate("Pod", pod.name, { "exit-code.look": "4" });
    await pod.agree(
      ({ ephemeralContainerStatuses: [look, stay] = [] }) => look?.state.terminated && stay.state.running,
    );
    await pod.delete();
    await pod.agree(phase("Succeeded"));
  },
};

const images = {
  "missing image": isDeleted(
    { ...app({ image: "localhost:1/absent" }), settings: { fault: "image-pull" } },
    waiting("ImagePullBackOff"),
    "Failed",
  ),
  "never pulled": reaches(
    { ...app({ image: "localhost:1/absent", imagePullPolicy: "Never" }), settings: { fault: "image-pull" } },
    waiting("ErrImageNeverPull"),
  ),
  "always pulled": reaches({ ...app({ imagePullPolicy: "Always" }), imagePullSecrets: [{ name: "absent" }] }, ready),
  "invalid image name": reaches(app({ image: "app:" }), waiting("InvalidImageName")),
  async "image change"(pod) {
    await reaches(app(), ready)(pod);
    await pod.patch({ spec: { containers: [{ name: "app", image: shortImage }] } });
    await pod.agree(
      both(
        ready,
        some(({ restartCount }) => restartCount === 1),
      ),
    );
  },
};

const misconfigured = (spec) => reaches(spec, waiting("CreateContainerConfigError"));
const unmounted = (spec) => reaches(spec, waiting("ContainerCreating"), { event: "FailedMount" });

const configuration = {
  "missing configmap": misconfigured(app({ envFrom: [{ configMapRef: { name: "absent" } }] })),
  async "missing secret key"(pod) {
    await creating(pod, "Secret", { stringData: { user: "me" } });
    const secretKeyRef = { name: pod.name, key: "password" };
    await misconfigured(app({ env: [{ name: "A", valueFrom: { secretKeyRef } }] }))(pod);
    await pod.onBoth((side) => side.patch("Secret", pod.name, { stringData: { password: "open-sesame" } }));
    await pod.agree(ready);
  },
  "root despite runasnonroot": misconfigured({ ...app(), securityContext: { runAsNonRoot: true, runAsUser: 0 } }),
  "subpath without its variable": misconfigured(mounting({ emptyDir: {} }, { subPathExpr: "$(POD)" })),
  async "missing secret volume"(pod) {
    await unmounted(mounting({ secret: { secretName: "absent" } }))(pod);
    await pod.delete();
    await pod.agree(phase("Failed"));
  },
  async "missing volume key"(pod) {
    await creating(pod, "ConfigMap", { data: { a: "1" } });
    await unmounted(mounting({ configMap: { name: pod.name, items: [{ key: "b", path: "b" }] } }))(pod);
  },
  "missing projected configmap": unmounted(mounting({ projected: { sources: [{ configMap: { name: "absent" } }] } })),
  "optional volume as non-root": reaches(
    {
      ...mounting({ configMap: { name: "absent", optional: true } }, { readOnly: true }),
      securityContext: { runAsNonRoot: true, runAsUser: 1000 },
    },
    ready,
  ),
  async claim(pod) {
    await creating(pod, "PersistentVolumeClaim", {
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } },
    });
    await reaches(mounting({ persistentVolumeClaim: { claimName: pod.name } }), ready)(pod);
  },
  "long hostname": reaches(
    { ...app(), subdomain: "s".repeat(40), setHostnameAsFQDN: true },
    waiting("ContainerCreating"),
    { event: "FailedCreatePodSandBox" },
  ),
};

const unhealthy = (spec) => reaches(spec, running, { event: "Unhealthy" });

const readiness = {
  "readiness probe fails": unhealthy({ ...app({ readinessProbe: failing }), settings: { fault: "never-ready" } }),
  "startup probe fails": unhealthy({ ...app({ startupProbe: failing }), settings: { "start-delay": "forever" } }),
  "probes name a missing port": unhealthy(
    app({ readinessProbe: probe({ httpGet: { port: "web" } }), livenessProbe: probe({ tcpSocket: { port: "web" } }) }),
  ),
  async "readiness gate"(pod) {
    const type = "example.com/open";
    await reaches(
      { ...app(), readinessGates: [{ conditionType: type }] },
      condition("Ready", "ReadinessGatesNotReady"),
    )(pod);
    await pod.patch({ status: { conditions: [{ type, status: "True" }] } }, "status");
    await pod.agree(ready);
  },
};

const noSuchLabel = { nodeSelectorTerms: [{ matchExpressions: [{ key: "disk", operator: "Exists" }] }] };

const admission = {
  "too much cpu": isRejected(asking({ cpu: "4000" }), "OutOfcpu"),
  "too much memory in init": isRejected(
    { initContainers: [exits("setup", 0, { resources: { requests: { memory: "100Ti" } } })] },
    "OutOfmemory",
  ),
  "node selector": isRejected({ nodeSelector: { disk: "none" } }, "NodeAffinity"),
  "node affinity": isRejected(
    { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: noSuchLabel } } },
    "NodeAffinity",
  ),
  "another os": isRejected({ os: { name: "windows" } }, "PodOSNotSupported"),
  "unsafe sysctl": isRejected(
    { pinned: false, securityContext: { sysctls: [{ name: "net.core.somaxconn", value: "1024" }] } },
    "SysctlForbidden",
  ),
  async "host network and port"(pod) {
    const spec = { pinned: true, hostNetwork: true, ...app({ ports: [{ containerPort: 18_765 }] }) };
    await reaches(spec, ready)(pod);
    await isRejected(spec, "NodePorts")(pod.other("second"));
  },
  async preemption(pod) {
    const one = { "example.com/parity": "1" };
    await pod.onBoth((side) =>
      side.patch(
        "Node",
        side.node.metadata.name,
        { status: { capacity: one, allocatable: one } },
        { subresource: "status" },
      ),
    );
    const spec = { restartPolicy: "Never", containers: [works("app", { resources: { limits: one } })] };
    await reaches(spec, ready)(pod);
    await isRejected(spec, "OutOfexample.com/parity")(pod.other("plain"));
    await pod.untilTrapped();
    await reaches({ ...spec, pinned: true, priorityClassName: "system-node-critical" }, ready)(pod.other("critical"));
    await pod.agree(phase("Failed"));
  },
};

export const scenarios = { ...lifecycle, ...images, ...configuration, ...readiness, ...admission };
