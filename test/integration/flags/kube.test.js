// Chainsaw's overrides of the kubeconfig, as a server on loopback sees them. It refuses all, so each run ends at once.
import { expect } from "vitest";
import { script, test } from "../../support/cli.js";
import { authority, base64, kubeconfig, serve, startProxy } from "../../unit/connection/support.js";

async function serveRefusals() {
  const seen = [];
  const refuse = ({ headers, socket }, response) => {
    seen.push({ ...headers, name: socket.servername, user: socket.getPeerCertificate().subject?.CN });
    response.writeHead(403).end();
  };
  return { ...(await serve("https", refuse, { requestCert: true, rejectUnauthorized: false })), seen };
}

const run = (project, flags) =>
  project.write({ "t/a/0-a.yaml": script("true"), "ca.pem": authority.certificate }).run(`test t ${flags}`, {
    env: { KUBECONFIG: undefined, KUBERNETES_SERVICE_HOST: undefined, HOME: project.directory },
  });

test("the flags alone reach a server, by a proxy, with a certificate, a token and another identity", async ({
  project,
}) => {
  const [{ url, port, seen }, proxy] = [await serveRefusals(), await startProxy("http")];
  const { certificate, key } = await authority.issueClient("alice", []);
  const flags = [
    `--kube-server ${url} --kube-proxy-url ${proxy.url()}`,
    "--kube-certificate-authority ca.pem --kube-tls-server-name cluster.test",
    "--kube-client-certificate user.pem --kube-client-key user.key --kube-token made-up-token",
    "--kube-as bob --kube-as-uid 42 --kube-as-group testers",
  ];
  const { output } = await run(project.write({ "user.pem": certificate, "user.key": key }), flags.join(" "));
  expect(seen[0], output).toMatchObject({
    name: "cluster.test",
    user: "alice",
    authorization: "Bearer made-up-token",
    "impersonate-user": "bob",
    "impersonate-uid": "42",
    "impersonate-group": "testers",
  });
  expect(proxy.targets).toContain(`127.0.0.1:${port}`);
});

test("an unknown certificate is accepted only on request, and the password goes no earlier", async ({ project }) => {
  const { url, seen } = await serveRefusals();
  const flags = `--kube-server ${url} --kube-username carol --kube-password made-up`;
  expect((await run(project, flags)).stderr).toMatch(/certificate/);
  expect(seen).toEqual([]);
  await run(project, `${flags} --kube-insecure-skip-tls-verify`);
  expect(seen[0]).toMatchObject({ authorization: `Basic ${base64("carol:made-up")}` });
});

test("a context is chosen by name, and flags without effect are accepted", async ({ project }) => {
  const { cluster, seen } = await serveRefusals();
  const [first, second] = ["first", "second"].map((name) => kubeconfig(cluster, { token: `${name}-token` }, name));
  for (const list of ["clusters", "contexts", "users"]) first[list].push(...second[list]);
  const flags = "--kubeconfig config --kube-context second --kube-namespace unused --kube-request-timeout 1s";
  const { output } = await run(project.write({ config: first }), flags);
  expect(seen[0], output).toMatchObject({ authorization: "Bearer second-token" });
  expect(output).toContain("--kube-request-timeout has no effect");
});

test.for(["--kube-cluster", "--kube-user"])("%s is refused", async (flag, { project }) => {
  expect(await run(project, `${flag} x`)).toMatchObject({ code: 2, stderr: expect.stringContaining("not supported") });
});
