import { join } from "node:path";
import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { kubeconfigText, loadAccess, NoKubeconfigError } from "../../../src/kube/connection/kubeconfig.ts";
import { UserError } from "../../../src/util/errors.ts";
import { accessTo, authority, base64, execVersion, folderWith, kubeconfig } from "./support.js";

const server = "https://a.test";
const named = (name) => kubeconfig({ server: `https://${name}.test` }, { token: name }, name);
const loadText = (config, options) => loadAccess({ kubeconfig: join(folderWith({ config }), "config"), ...options });

function errorOf(load) {
  try {
    load();
  } catch (error) {
    expect(error).toBeInstanceOf(UserError);
    return error;
  }
  throw new Error("it did not fail");
}

describe("which cluster", () => {
  const pod = { KUBERNETES_SERVICE_HOST: "fd00::1", KUBERNETES_SERVICE_PORT: "6443" };
  const account = { "sa/token": "t", "sa/ca.crt": authority.certificate, "sa/namespace": "ns\n" };

  function machine(files) {
    const home = folderWith(files);
    const load = ({ listed = [], env, ...options } = {}) =>
      loadAccess({
        env: { HOME: home, KUBECONFIG: listed.map((name) => name && join(home, name)).join(":"), ...env },
        serviceAccountFolder: join(home, "sa"),
        ...options,
      });
    return { home, load };
  }

  test("an explicit file, then KUBECONFIG, then the pod, then the home folder", () => {
    const { home, load } = machine({ a: named("a"), b: named("b"), ".kube/config": named("home"), ...account });
    expect(load({ kubeconfig: join(home, "a"), listed: ["b"], env: pod }).context).toBe("a");
    expect(load({ listed: ["b"], env: pod }).context).toBe("b");
    expect(load({ env: pod })).toMatchObject({
      context: "in-cluster",
      server: "https://[fd00::1]:6443",
      namespace: "ns",
      cluster: { "certificate-authority-data": base64(authority.certificate) },
      user: { tokenFile: join(home, "sa/token") },
    });
    expect(load().context).toBe("home");
    expect(load({ listed: ["missing"], env: pod }).context).toBe("in-cluster");
    expect(load({ context: "home", env: pod }).context).toBe("home");
  });

  test("files merge with the first winning whole, and each keeps its own folder", () => {
    const second = kubeconfig({ server: "https://loser.test", "tls-server-name": "x" }, { tokenFile: "token" }, "a");
    const { home, load } = machine({
      first: { clusters: named("a").clusters },
      "deep/second": second,
      "deep/token": "t",
      third: named("c"),
    });
    const listed = ["missing", "", "first", "deep/second", "third"];
    expect(load({ listed })).toEqual({
      context: "a",
      server,
      cluster: { server },
      user: { tokenFile: join(home, "deep/token") },
    });
    expect(load({ listed, context: "c" }).server).toBe("https://c.test");
  });

  test.each([{}, { ".kube/config": "" }, { ".kube/config": "kind: Config\nclusters: null\n" }])(
    "%j is no kubeconfig",
    (files) => {
      expect(errorOf(machine(files).load)).toBeInstanceOf(NoKubeconfigError);
    },
  );

  test("a wish that cannot be met is not mistaken for having no kubeconfig", () => {
    const { home, load } = machine({ empty: "", unset: { ...named("a"), "current-context": "" } });
    for (const [options, message] of [
      [{ kubeconfig: join(home, "missing") }, "cannot read the kubeconfig: no such file"],
      [{ kubeconfig: home }, "it is a folder"],
      [{ kubeconfig: join(home, "empty") }, "it has no contexts"],
      [{ listed: ["missing"] }, "KUBECONFIG names no file that exists"],
      [{ listed: ["unset"] }, 'sets no current-context; it has the contexts "a"'],
      [{ context: "prod" }, 'there is no context "prod"'],
      [{ env: pod }, "this pod has no service-account token"],
    ]) {
      const error = errorOf(() => load(options));
      expect(error.message).toContain(message);
      expect(error).not.toBeInstanceOf(NoKubeconfigError);
    }
  });
});

const yaml = `current-context: staging
contexts:
- name: staging
  context: {cluster: main, user: me, namespace: apps}
clusters:
- name: main
  cluster:
    server: https://me:hunter2@a.test/prefix/?token=hunter2
users:
- name: me
  user:
    token: hunter2
`;

test("the server is fit to print", () => {
  expect(loadText(yaml)).toMatchObject({ context: "staging", server: "https://a.test/prefix", namespace: "apps" });
});

test("a file saved on Windows, with comments and empty documents, reads the same", () => {
  expect(loadText(`\uFEFF# mine\n---\n${yaml}---\n`.replaceAll("\n", "\r\n"))).toEqual(loadText(yaml));
});

test("a bare host and port is plain HTTP, and a user that is not defined is anonymous", () => {
  const access = loadText({ ...kubeconfig({ server: "localhost:8001" }), users: null });
  expect([access.server, access.user]).toEqual(["http://localhost:8001", {}]);
});

test("a mistyped context gets a suggestion", () => {
  expect(() => loadText(yaml, { context: "stagign" })).toThrow('no context "stagign"; did you mean "staging"?');
});

test.each([
  ["current-context: staging", "current-context: zzz", 1, 'no context "zzz"; it has the contexts "staging"'],
  ["current-context: staging", "kind: Secret", 1, "kind must be Config"],
  ["cluster: main,", "cluster: mian,", 4, 'no cluster "mian"; did you mean "main"?'],
  ["server: https", "server: ftp", 8, "server must be an https:// or http:// URL"],
  ["server:", "sever:", 7, "clusters[0].cluster.server is missing"],
  ["    server:", "    proxy-url: ftp://me:hunter2@p\n    server:", 8, "proxy-url must be an"],
  ["    server:", "    insecure-skip-tls-verify: 'false'\n    server:", 8, "must be true or false"],
  ["    server:", "    certificate-authority: hunter2\n    server:", 8, "cannot be read: no such file"],
  ["    server:", "    certificate-authority-data: hunter2\n    server:", 8, "base64 of a certificate in PEM"],
  ["token: hunter2", 'token: "hunter2" x', 12, "invalid YAML"],
  ["    token: hunter2", "\ttoken: hunter2", 12, "indented with a tab"],
  ["token: hunter2", "token: !hunter2!x y", 12, "quote a value"],
  ["token: hunter2", "token: !hunter2^", 12, "quote a value"],
  ["token: hunter2", "token: *hunter2", 12, "quote text"],
  ["token: hunter2", "token: [hunter2]", 12, "token must be a string"],
  ["token: hunter2", "password: 1234", 12, "put it in quotes"],
  ["token: hunter2", "tokenFile: hunter2", 12, "cannot be read"],
  ["token: hunter2", "hunter2", 11, "users[0].user must be a map"],
  ["token: hunter2", "{token: hunter2, username: me}", 11, "both a token and a username"],
  ["token: hunter2", "as-groups: [a]", 11, "needs as"],
  ["token: hunter2", "exec: {command: x, apiVersion: client.authentication.k8s.io/v1alpha1}", 12, "must be one of"],
  ["token: hunter2", "auth-provider: {name: gcp, config: {access-token: hunter2}}", 12, "gke-gcloud-auth-plugin"],
  ["token: hunter2", "auth-provider: {name: oidc}", 12, "id-token"],
  ["token: hunter2", "token: hunter2\n- name: me", 13, 'repeats "me"'],
])("%j as %j is an error on line %i, with no secret", (from, to, line, message) => {
  const error = errorOf(() => loadText(yaml.replace(from, to)));
  expect(error.message).toContain(message);
  expect(error.source).toEqual({ file: expect.stringMatching(/config$/), line });
  expect(inspect(error)).not.toContain("hunter2");
});

test("settings that contradict or need each other are refused", () => {
  const pem = base64(authority.certificate);
  const trusting = { server, "certificate-authority-data": pem };
  expect(() => accessTo({ ...trusting, "insecure-skip-tls-verify": true })).toThrow("with a certificate authority");
  expect(() => accessTo({ ...trusting, "certificate-authority": "ca" })).toThrow("with certificate-authority");
  expect(() => accessTo({ server }, { "client-certificate-data": pem })).toThrow("needs client-key");
});

describe("kubeconfigText", () => {
  test("keeps every setting, needs no folder, and reads back as itself", () => {
    const cluster = { server, "tls-server-name": "inner", "proxy-url": "socks5://me:pw@p.test:1080" };
    const exec = {
      apiVersion: execVersion,
      args: ["x"],
      installHint: "h",
      provideClusterInfo: true,
      interactiveMode: "Never",
    };
    const impersonation = { "as-uid": "1", "as-groups": ["g"], "as-user-extra": { k: ["v"] } };
    const files = { "client-certificate": "pem", "client-key": "key", tokenFile: "../token" };
    const config = kubeconfig(
      { ...cluster, "certificate-authority": "pem" },
      { ...files, ...impersonation, as: "replaced", exec: { ...exec, command: "./bin/plugin" } },
    );
    config.contexts[0].context.namespace = "dropped";
    const folder = folderWith({
      "a/config": config,
      "a/pem": authority.certificate,
      "a/key": authority.key,
      token: "t",
    });
    const text = kubeconfigText(loadAccess({ kubeconfig: join(folder, "a/config"), as: "ada" }));
    const user = {
      "client-certificate-data": base64(authority.certificate),
      "client-key-data": base64(authority.key),
      tokenFile: join(folder, "token"),
      exec: { ...exec, command: join(folder, "a/bin/plugin") },
      as: "ada",
      ...impersonation,
    };
    expect(JSON.parse(text)).toEqual({
      apiVersion: "v1",
      kind: "Config",
      "current-context": "cluster",
      clusters: [
        { name: "cluster", cluster: { ...cluster, "certificate-authority-data": base64(authority.certificate) } },
      ],
      contexts: [{ name: "cluster", context: { cluster: "cluster", user: "user" } }],
      users: [{ name: "user", user }],
    });
    expect(kubeconfigText(loadText(text))).toBe(text);
  });

  test("differs by access, not by names or by order", () => {
    const textOf = (user, name) => kubeconfigText(loadText(kubeconfig({ server }, user, name)));
    expect(textOf({ token: "t", as: "x" }, "one")).toBe(textOf({ as: "x", token: "t" }, "two"));
    expect(textOf({ token: "t" }, "one")).not.toBe(textOf({ token: "u" }, "one"));
    expect(kubeconfigText(loadText(kubeconfig({ server }, { token: "t" }), { as: "x" }))).toBe(
      textOf({ token: "t", as: "x" }, "one"),
    );
  });
});
