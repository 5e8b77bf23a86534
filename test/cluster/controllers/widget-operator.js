// An operator of Widgets, in the API group GROUP, that has whichever bug a Widget's spec asks for.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const { GROUP, KUBECONFIG, WATCH_TOO } = process.env;
const { clusters, users } = JSON.parse(readFileSync(KUBECONFIG, "utf8"));
const { server, "certificate-authority-data": authority } = clusters[0].cluster;

async function open(method, path, body, more) {
  const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
  const headers = {
    authorization: `Bearer ${users[0].user.token}`,
    "content-type": type,
    "user-agent": "widgets",
    ...more,
  };
  const sent = request(server + path, { method, ca: atob(authority), headers });
  const [reply] = await once(sent.end(JSON.stringify(body)), "response");
  // A new kind's storage is not ready at first.
  if (reply.statusCode !== 429) return reply;
  return sleep(100, reply.resume()).then(() => open(method, path, body, more));
}

const send = async (...given) => json(await open(...given));

async function reconcile(widget) {
  const { name, namespace } = widget.metadata;
  const self = `/apis/${GROUP}/v1/namespaces/${namespace}/widgets/${name}`;
  const core = (plural) => `/api/v1/namespaces/${namespace}/${plural}`;
  const setStatus = (status) => send("PATCH", `${self}/status`, { status });
  const makeChild = (data) => send("POST", core("configmaps"), { metadata: { name }, data });
  const log = (fields) => console.log(JSON.stringify({ level: "error", namespace, ...fields }));
  const repeat = async (times, ms, work) => {
    for (let i = 0; i < times; i++) await Promise.all([work(i), sleep(ms)]);
  };
  const bugs = {
    none: () => makeChild({ size: "1" }),
    secret: () => send("POST", core("secrets"), { metadata: { name }, stringData: { password: "s3cr3t-of-widget" } }),
    forbidden: () => send("POST", core("services"), { metadata: { name }, spec: { ports: [{ port: 1 }] } }),
    invalid: () => repeat(3, 50, () => makeChild({ "bad key": "" })),
    statusToMain: () => send("PUT", self, { ...widget, status: { phase: "Ready" } }),
    pruned: () => setStatus({ phase: "Ready", address: "db:1" }),
    lostToConflict: () =>
      send("PUT", `${self}/status`, {
        ...widget,
        metadata: { name, resourceVersion: "1" },
        status: { phase: "Ready" },
      }),
    async overcomeConflict() {
      await bugs.lostToConflict();
      log({ msg: "Reconciler error", error: "the object has been modified; please apply your changes" });
      await setStatus({ phase: "Wrong" });
    },
    overwrites: () => send("PATCH", self, { spec: { size: 1 } }),
    wrongNamespace: () => send("POST", "/api/v1/namespaces/default/secrets", { metadata: { name: GROUP } }),
    onlyFinalizer: () => send("PATCH", self, { metadata: { finalizers: [`${GROUP}/hold`] } }),
    finalizer: () => bugs.onlyFinalizer().then(bugs.none),
    logs: () => repeat(300, 200, () => log({ msg: "Reconciler error", error: `${"cannot dial: ".repeat(40)}refused` })),
    loop: () => Promise.all(Array.from({ length: 60 }, (_, i) => setStatus({ phase: `Pass${i}` }))).then(bugs.none),
    async panic() {
      log({
        msg: "Observed a panic",
        panic: "nil map",
        stacktrace: "panic()\n\t/go/panic.go:1\nmain.size()\n\t/w/size.go:7",
      });
      await bugs.none();
    },
    async whoAmI() {
      const review = (as) =>
        send("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {}, as && { "impersonate-user": as });
      const names = await Promise.all([undefined, "friend", "admin"].map(review));
      const [own, friend, admin] = names.map((one) => one.status.userInfo?.username ?? one.reason);
      await makeChild({ own, friend, admin });
    },
  };
  await bugs[widget.spec.bug]?.();
  if (widget.spec.bug !== "onlyFinalizer") await send("POST", core("configmaps"), { metadata: { name: "done" } });
}

if (WATCH_TOO) await open("GET", `${WATCH_TOO}?watch=true`);
const events = await open("GET", `/apis/${GROUP}/v1/widgets?watch=true`);
console.log("watching");
for await (const line of createInterface(events)) {
  const { type, object } = JSON.parse(line);
  if (type === "ERROR") throw new Error(`the watch ended: ${object.message}`);
  if (type === "ADDED") void reconcile(object);
  else if (object.spec.bug === "emptyPatch")
    void send("PATCH", `/api/v1/namespaces/${object.metadata.namespace}/configmaps/done`, {});
}
