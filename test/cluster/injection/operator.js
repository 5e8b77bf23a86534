// An operator that lists and watches as client-go does. It gives a Widget two ConfigMaps, and has the bug that its spec names.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const { GROUP, KUBECONFIG, LEASE, NEVER_LISTS, IGNORES_CHILDREN, LOOKS_AGAIN, ONE_WORKER, WEBHOOK_PORT, WEBHOOK_HOST } =
  process.env;
const { clusters, users } = JSON.parse(readFileSync(KUBECONFIG, "utf8"));
const { server, "certificate-authority-data": authority } = clusters[0].cluster;

async function open(method, path, body) {
  const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
  const text = JSON.stringify(body) ?? "";
  const headers = { authorization: `Bearer ${users[0].user.token}`, "content-type": type };
  const sent = request(server + path, { method, ca: atob(authority), headers });
  const [reply] = await once(sent.setHeader("content-length", Buffer.byteLength(text)).end(text), "response");
  if (reply.statusCode < 400) return reply;
  throw Object.assign(new Error((await json(reply)).message), { code: reply.statusCode });
}

const send = async (...given) => json(await open(...given));
const unless = (code) => (error) => (error.code === code ? undefined : Promise.reject(error));
const keyOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;

/** Resolves once the cache is full. */
function inform(path, onChange) {
  const cache = new Map();
  const follow = async (resolve) => {
    for (let isFirst = true; ; isFirst = false) {
      const fill = (items) => {
        const earlier = [...cache.values()];
        cache.clear();
        for (const item of items) cache.set(keyOf(item), item);
        for (const item of [...earlier, ...items]) onChange(item, !isFirst);
        resolve(cache);
      };
      try {
        // A watch from no version starts with all that there is.
        const list = NEVER_LISTS ? undefined : await send("GET", `${path}&resourceVersion=${isFirst ? 0 : ""}`);
        fill(list?.items ?? []);
        const start = `resourceVersion=${list?.metadata.resourceVersion ?? ""}`;
        for await (const line of createInterface(await open("GET", `${path}&watch=true&${start}`))) {
          const { type, object } = JSON.parse(line);
          if (type === "ERROR") break;
          if (type === "DELETED" && object.kind === "Widget") console.log("saw the deletion");
          if (type === "DELETED") cache.delete(keyOf(object));
          else cache.set(keyOf(object), object);
          onChange(object, false);
        }
      } catch {
        await sleep(100);
      }
    }
  };
  return new Promise((resolve) => void follow(resolve));
}

async function reconcile(widget) {
  const { name, namespace, uid, deletionTimestamp, finalizers } = widget.metadata;
  const { bug, size = 1 } = widget.spec;
  const self = `/apis/${GROUP}/v1/namespaces/${namespace}/widgets/${name}`;
  const maps = `/api/v1/namespaces/${namespace}/configmaps`;
  const read = (child) =>
    IGNORES_CHILDREN ? send("GET", `${maps}/${child}`).catch(unless(404)) : children.get(`${namespace}/${child}`);
  const ownerReferences = [{ apiVersion: `${GROUP}/v1`, kind: "Widget", name, uid }];
  const data = { size: `${size}` };
  const create = (metadata) =>
    send("POST", maps, { metadata: { ...metadata, ownerReferences, labels: { of: GROUP } }, data }).catch(unless(409));

  if (deletionTimestamp) {
    for (const child of [`${name}-a`, `${name}-b`]) {
      const live = await send("GET", `${maps}/${child}`).catch(unless(404));
      if (live && (bug === "deletesByName" || live.metadata.ownerReferences[0].uid === uid))
        await send("DELETE", `${maps}/${child}`, { propagationPolicy: "Background" }).catch(unless(404));
    }
    const metadata = { finalizers: null, resourceVersion: widget.metadata.resourceVersion };
    return send("PATCH", self, { metadata }).catch(unless(409)).catch(unless(404));
  }
  if (/^(deletesByName|finalizes)$/.test(bug) && !finalizers)
    await send("PATCH", self, { metadata: { finalizers: [`${GROUP}/children`] } });
  if (bug === "panics") console.log(JSON.stringify({ msg: "Observed a panic", panic: "nil map", namespace }));
  if (/^invalid(Once)?$/.test(bug)) await send("POST", maps, { metadata: { name: "Bad" } });
  if (bug === "restless")
    await sleep(100).then(() => send("PATCH", `${self}/status`, { status: { at: randomUUID() } }));

  // From the server, since a cache that is behind would hide the bug.
  const hadFirst = bug === "stopsAtFirst" && (await send("GET", `${maps}/${name}-a`).catch(unless(404)));
  for (const child of [`${name}-a`, `${name}-b`]) {
    const known = await read(child);
    if (!known && !hadFirst) await create({ name: child });
    else if (known && known.data.size !== data.size && bug === "replaces") await send("DELETE", `${maps}/${child}`, {});
    // Most of these change nothing.
    else if (known) await send("PATCH", `${maps}/${child}`, { data });
  }
  const isExtra = ({ metadata }) => metadata.generateName && metadata.namespace === namespace;
  if (bug === "trustsCache" && ![...children.values()].some(isExtra)) {
    await create({ generateName: "extra-" });
    await sleep(200);
  }
  await send("PATCH", `${self}/status`, { status: { size, conditions: [{ type: "Ready", status: "True" }] } });
}

const queued = new Set();
const busy = new Set();
let widgets;
let children = new Map();
let lastTurn = Promise.resolve();

function inTurn(work) {
  if (!ONE_WORKER) return work();
  const done = lastTurn.then(work);
  lastTurn = done.catch(() => {});
  return done;
}

async function enqueue(key) {
  queued.add(key);
  if (busy.has(key) || !widgets) return;
  busy.add(key);
  while (queued.delete(key)) {
    const widget = widgets.get(key);
    if (!widget) continue;
    await inTurn(() => reconcile(widget)).catch(({ message }) => {
      console.log(JSON.stringify({ level: "error", msg: message, namespace: widget.metadata.namespace }));
      if (!/^(neverRetries|invalidOnce)$/.test(widget.spec.bug)) setTimeout(enqueue, 100, key);
    });
  }
  busy.delete(key);
}

async function lead(name) {
  const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
  const renewTime = () => new Date().toISOString().replace("Z", "000Z");
  const spec = { holderIdentity: randomUUID(), leaseDurationSeconds: 3600, renewTime: renewTime() };
  while (!(await send("POST", leases, { metadata: { name }, spec }).catch(unless(409)))) await sleep(100);
  setInterval(() => send("PATCH", `${leases}/${name}`, { spec: { renewTime: renewTime() } }), 200);
}

if (WEBHOOK_PORT) {
  const [key, cert] = ["key", "crt"].map((end) =>
    readFileSync(join(tmpdir(), "k8s-webhook-server", "serving-certs", `tls.${end}`)),
  );
  const webhook = createServer({ key, cert }, async (incoming, reply) => {
    const { apiVersion, kind, request } = await json(incoming);
    // Slow, so that a crash can catch a request in flight.
    if (request.object.metadata.name === "slow") await sleep(700);
    const response = { uid: request.uid, allowed: true };
    reply.setHeader("content-type", "application/json").end(JSON.stringify({ apiVersion, kind, response }));
  });
  webhook.listen(Number(WEBHOOK_PORT), WEBHOOK_HOST);
}
if (LEASE) await lead(LEASE);
if (!IGNORES_CHILDREN) {
  children = await inform(`/api/v1/configmaps?labelSelector=of%3D${GROUP}`, ({ metadata }) =>
    enqueue(`${metadata.namespace}/${metadata.ownerReferences[0].name}`),
  );
}
widgets = await inform(`/apis/${GROUP}/v1/widgets?`, (widget, isRelist) => {
  console.log(`saw size ${widget.spec.size} in ${widget.metadata.namespace}`);
  if (!(isRelist && widget.spec.bug === "needsEvents")) enqueue(keyOf(widget));
  // It looks once more a little later, as an operator does that is still reconciling.
  if (LOOKS_AGAIN) setTimeout(enqueue, 1000, keyOf(widget));
});
for (const key of [...queued]) enqueue(key);
console.log("watching");
