// A small operator of Shops, with list-and-watch caches and retries. BUG switches on one bug.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";

const { BUG = "", KUBECONFIG } = process.env;
const has = (bug) => BUG.split(",").includes(bug);
const { clusters, users } = JSON.parse(readFileSync(KUBECONFIG, "utf8"));
const { server, "certificate-authority-data": authority } = clusters[0].cluster;
const agent = new Agent({ keepAlive: true, ca: atob(authority) });
const shops = "/apis/explore.example.com/v1";

async function open(method, path, body) {
  const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
  const headers = { authorization: `Bearer ${users[0].user.token}`, "content-type": type };
  const [reply] = await once(request(server + path, { method, agent, headers }).end(JSON.stringify(body)), "response");
  return reply;
}

async function send(method, path, body) {
  const reply = await open(method, path, body);
  const value = await json(reply);
  if (reply.statusCode === 404 && method !== "POST") return undefined;
  if (reply.statusCode >= 400) throw new Error(value.message);
  return value;
}

async function reconcile(namespace, name) {
  const self = `${shops}/namespaces/${namespace}/shops/${name}`;
  const shop = await send("GET", self);
  if (!shop || shop.metadata.deletionTimestamp) return;
  const { apiVersion, kind, spec, metadata } = shop;
  const ownerReferences = [{ apiVersion, kind, name, uid: metadata.uid, controller: true }];
  const core = (plural, one = "") => `/api/v1/namespaces/${namespace}/${plural}${one && `/${one}`}`;
  if (has("dies") && spec.motto !== undefined) throw new TypeError("the motto has no length");

  const data = { ...(spec.motto && { motto: spec.motto }), namespace };
  const config = await send("GET", core("configmaps", name));
  if (!config) await send("POST", core("configmaps"), { metadata: { name, ownerReferences }, data });
  else if (has("keeps-key")) await send("PATCH", core("configmaps", name), { data });
  else if (!isDeepStrictEqual(config.data, data)) await send("PUT", core("configmaps", name), { ...config, data });

  const needsSecret = has("skips-secret") ? !config : !(await send("GET", core("secrets", name)));
  const stringData = { password: `pw-${Math.random().toString(36).slice(2)}-of-shop` };
  if (needsSecret) await send("POST", core("secrets"), { metadata: { name, ownerReferences }, stringData });
  await send("PATCH", `${self}/status`, { status: { phase: "Open", observedGeneration: metadata.generation } });
}

const wanted = new Set();
const running = new Set();
async function enqueue(key) {
  wanted.add(key);
  if (running.has(key)) return;
  running.add(key);
  while (wanted.delete(key)) {
    await reconcile(...key.split("/")).catch(async (error) => {
      if (error instanceof TypeError) throw error;
      wanted.add(key);
      await sleep(100);
    });
  }
  running.delete(key);
}

async function follow(path, onObject) {
  for (;;) {
    const list = await send("GET", path).catch(() => sleep(100));
    if (!list) continue;
    list.items.forEach(onObject);
    // A list does not say what was deleted meanwhile.
    keys.forEach(enqueue);
    const events = await open("GET", `${path}?watch=true&resourceVersion=${list.metadata.resourceVersion}`);
    console.log("watching");
    for await (const line of createInterface(events)) {
      const { type, object } = JSON.parse(line);
      if (type !== "ERROR" && object?.metadata?.name) onObject(object);
    }
  }
}

const keys = new Set();
function onShop({ metadata: { namespace, name } }) {
  keys.add(`${namespace}/${name}`);
  void enqueue(`${namespace}/${name}`);
}
const onChild = ({ metadata }) => metadata.ownerReferences && enqueue(`${metadata.namespace}/${metadata.name}`);

void follow(`${shops}/shops`, onShop);
void follow("/api/v1/secrets", onChild);
if (!has("unwatched") && !has("polls")) void follow("/api/v1/configmaps", onChild);
// It does not watch its ConfigMap, but looks again by itself. That is slow, and no bug.
if (has("polls")) setInterval(() => keys.forEach(enqueue), 5000);
