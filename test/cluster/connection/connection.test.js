import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { decodeData } from "../../../src/kube/connection/access.ts";
import { Connection } from "../../../src/kube/connection/connection.ts";
import { kubeconfigText, loadAccess } from "../../../src/kube/connection/kubeconfig.ts";
import {
  accessTo,
  authority,
  base64,
  failureOf,
  folderWith,
  get,
  open,
  plugin,
  printCredential,
  startProxy,
  startRelay,
} from "../../unit/connection/support.js";

const admin = loadAccess({ kubeconfig: inject("bareKubeconfig") });
const { port } = new URL(admin.server);
const adminConnection = new Connection(admin);
const namespace = `connection-${randomUUID()}`;
const base = `/api/v1/namespaces/${namespace}`;
const robot = `system:serviceaccount:${namespace}:robot`;
const reviews = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
const review = {
  method: "POST",
  path: reviews,
  body: '{"apiVersion":"authentication.k8s.io/v1","kind":"SelfSubjectReview"}',
};
let token;

async function create(path, object, connection = adminConnection) {
  const reply = await connection.request({ method: "POST", path, body: JSON.stringify(object) });
  expect(reply.status, reply.body).toBe(201);
  return JSON.parse(reply.body);
}

const whoIs = async (access) => (await create(reviews, JSON.parse(review.body), open(access))).status.userInfo;

async function whoKubectlIs(access) {
  const cwd = folderWith({ config: kubeconfigText(access) });
  const options = { cwd, env: { PATH: process.env.PATH, HOME: cwd, KUBECONFIG: "config" } };
  const kubectl = join(inject("binDirectory"), "kubectl");
  const { stdout } = await promisify(execFile)(kubectl, ["auth", "whoami", "-o", "json"], options);
  return JSON.parse(stdout).status.userInfo;
}

async function expectUser(access, expected) {
  const ours = await whoIs(access);
  expect(ours).toMatchObject(expected);
  expect(await whoKubectlIs(access)).toEqual(ours);
}

beforeAll(async () => {
  await create("/api/v1/namespaces", { metadata: { name: namespace } });
  await create(`${base}/serviceaccounts`, { metadata: { name: "robot" } });
  ({ token } = (await create(`${base}/serviceaccounts/robot/token`, { spec: {} })).status);
});

afterAll(async () => {
  await adminConnection.request({ method: "DELETE", path: base });
  adminConnection.close();
});

test("a client certificate signs in, as it does for kubectl", () => expectUser(admin, { username: "admin" }));

test("a stranger's certificate and a wrong token get 401; a stranger's authority fails for good", async () => {
  const { certificate, key } = await authority.issueClient("admin", ["system:masters"]);
  const forged = { "client-certificate-data": base64(certificate), "client-key-data": base64(key) };
  for (const user of [forged, { token: "wrong" }]) {
    expect((await open(accessTo(admin.cluster, user)).request(review)).status).toBe(401);
  }
  const cluster = { ...admin.cluster, "certificate-authority-data": base64(authority.certificate) };
  expect(await failureOf(open(accessTo(cluster, admin.user)).request(review))).toMatchObject({
    sent: false,
    permanent: true,
  });
});

test("a token signs in", () => expectUser(accessTo(admin.cluster, { token }), { username: robot }));

test("a pod's service account signs in, and recovers when its token is replaced", async () => {
  const folder = folderWith({ token: "expired", "ca.crt": decodeData(admin.cluster["certificate-authority-data"]) });
  const env = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: port };
  const access = loadAccess({ env, serviceAccountFolder: folder });
  const connection = open(access);
  expect((await connection.request(review)).status).toBe(401);
  writeFileSync(join(folder, "token"), `${token}\n`);
  expect((await connection.request(review)).status).toBe(201);
  await expectUser(access, { username: robot });
});

test("an exec plugin's token is renewed on 401, and the plugin is told what kubectl tells it", async () => {
  const script = `T=${token}; [ $N = 1 ] && T=revoked\n${printCredential({ token: "$T" })}`;
  const { user, runs } = plugin(script, { provideClusterInfo: true });
  const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "x" } }];
  await expectUser(accessTo({ ...admin.cluster, "tls-server-name": "localhost", extensions }, user), {
    username: robot,
  });
  const [, ours, kubectls] = runs();
  expect(ours).toEqual(kubectls);
});

test("an exec plugin's certificate signs in", () => {
  const clientCertificateData = decodeData(admin.user["client-certificate-data"]);
  const { user } = plugin(
    printCredential({ clientCertificateData, clientKeyData: decodeData(admin.user["client-key-data"]) }),
  );
  return expectUser(accessTo(admin.cluster, user), { username: "admin" });
});

test("impersonation gives the whole identity, and its limits", async () => {
  const extra = { "example.com/50% é": ["a", "b"] };
  const user = { ...admin.user, as: "zoë", "as-uid": "7", "as-groups": ["a,b", "c"], "as-user-extra": extra };
  const access = accessTo(admin.cluster, user);
  await expectUser(access, { username: "zoë", uid: "7", groups: ["a,b", "c", "system:authenticated"], extra });
  expect((await open(access).request(get(`${base}/secrets`))).status).toBe(403);
});

test.each(["http", "https", "socks5"])("a %s proxy leads to the server", async (scheme) => {
  const proxy = await startProxy(scheme, "me:pw");
  const both = base64(decodeData(admin.cluster["certificate-authority-data"]) + authority.certificate);
  const cluster = { ...admin.cluster, "certificate-authority-data": both, "proxy-url": proxy.url("me:pw") };
  await expectUser(accessTo(cluster, admin.user), { username: "admin" });
  expect(new Set(proxy.targets)).toEqual(new Set([`127.0.0.1:${port}`]));
  expect(proxy.targets.length).toBeGreaterThan(1);
});

test("writes are managed by seatrial, and the server's warnings are passed on", async () => {
  const warnings = [];
  const connection = open(admin, { onWarning: (message) => warnings.push(message) });
  const object = { metadata: { name: "warned" }, data: { big: "x".repeat(900_000) }, tpyo: 1, other: 2 };
  const created = await create(`${base}/configmaps`, object, connection);
  expect(created.metadata.managedFields[0].manager).toBe("seatrial");
  expect(warnings.sort()).toEqual(['unknown field "other"', 'unknown field "tpyo"']);
});

test("a write past the server's size limit gets its status", async () => {
  const reply = await open(admin).request({ method: "POST", path: `${base}/configmaps`, body: " ".repeat(8e6) });
  expect(reply.status).toBe(413);
});

test("300 watches all get an event", async () => {
  const connection = open(admin);
  const watch = get(`${base}/secrets?watch=1&resourceVersion=0`);
  const watches = await Promise.all(Array.from({ length: 300 }, () => connection.stream(watch)));
  await create(`${base}/secrets`, { metadata: { name: "seen" } }, connection);
  for (const { body } of watches) {
    const { value } = await createInterface({ input: body })[Symbol.asyncIterator]().next();
    expect(JSON.parse(value).object.metadata.name).toBe("seen");
    body.destroy();
  }
});

test("a watch that the server ends is clean, and one that is cut is an error", async () => {
  const relay = await startRelay(Number(port));
  const connection = open(accessTo({ ...admin.cluster, server: `https://127.0.0.1:${relay.port}` }, admin.user));
  const watch = `${base}/pods?watch=1&resourceVersion=0`;
  const [timed, endless] = await Promise.all(
    [`${watch}&timeoutSeconds=1`, watch].map((path) => connection.stream(get(path))),
  );
  expect(await text(timed.body)).toBe("");
  relay.sockets[0].end();
  await expect(text(endless.body)).rejects.toThrow("was cut short");
  expect((await connection.request(get("/version"))).status).toBe(200);
});
