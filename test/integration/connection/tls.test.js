import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createAuthority } from "../../../src/local/pki.ts";
import { urlProbe } from "../../../src/monitors/sampling/probes.ts";
import { authority, base64, failureOf, folderWith, get, serve, tlsOptions } from "../../unit/connection/support.js";

const stranger = await createAuthority("stranger");
const noAuthority = { "certificate-authority-data": null };
const asUser = ({ certificate, key }) => ({
  "client-certificate-data": base64(certificate),
  "client-key-data": base64(key),
});

async function expectRefusal(connection, message) {
  const error = await failureOf(connection.request(get()));
  expect(error.message).toMatch(message);
  expect(error).toMatchObject({ sent: false, permanent: true });
}

test("a certificate from another authority is refused before any request, unless checks are off", async () => {
  const server = await serve("h2");
  const cluster = { "certificate-authority-data": base64(stranger.certificate) };
  await expectRefusal(server.connect({ cluster }), /server's certificate is not trusted: .*certificate-authority$/);
  expect(server.requests).toHaveLength(0);
  const insecure = server.connect({ cluster: { ...noAuthority, "insecure-skip-tls-verify": true } });
  expect((await insecure.request(get())).body).toBe("ok");
});

test("the server's own certificate may stand as the authority", async () => {
  const server = await serve("h2");
  const connection = server.connect({ cluster: { "certificate-authority-data": base64(tlsOptions.cert) } });
  expect((await connection.request(get())).body).toBe("ok");
});

test("the system's roots count only when the kubeconfig has no authority", async () => {
  const server = await serve("h2");
  const env = { SSL_CERT_FILE: join(folderWith({ roots: authority.certificate }), "roots") };
  expect((await server.connect({ cluster: noAuthority, env }).request(get())).body).toBe("ok");
  await expectRefusal(server.connect({ cluster: noAuthority }), "not trusted");
  const cluster = { "certificate-authority-data": base64(stranger.certificate) };
  await expectRefusal(server.connect({ cluster, env }), "not trusted");
});

test("tls-server-name is sent and checked in place of the host", async () => {
  const { key, certificate: cert } = await authority.issueServer(["inner.test"]);
  const server = await serve("h2", (request, response) => response.end(request.socket.servername), { key, cert });
  expect((await server.connect({ cluster: { "tls-server-name": "inner.test" } }).request(get())).body).toBe(
    "inner.test",
  );
  await expectRefusal(server.connect(), /is for DNS:inner.test, not for 127.0.0.1; check .* tls-server-name/);
  await expectRefusal(server.connect({ cluster: { "tls-server-name": "other.test" } }), "not for other.test");
});

test("a server that does not speak TLS is named as such", async () => {
  const server = await serve("http");
  await expectRefusal(
    server.connect({ cluster: { server: `https://127.0.0.1:${server.port}` } }),
    "does not speak TLS",
  );
});

describe.each(["h2", "https"])("client certificates over %s", (protocol) => {
  const whoIsIt = (request, response) => response.end(request.socket.getPeerCertificate().subject.CN);
  const demand = { requestCert: true, rejectUnauthorized: true };

  test("are shown to the server", async () => {
    const server = await serve(protocol, whoIsIt, demand);
    const user = asUser(await authority.issueClient("ada", []));
    expect((await server.connect({ user }).request(get())).body).toBe("ada");
  });

  test("a server that demands one fails for good without it", async () => {
    const server = await serve(protocol, whoIsIt, demand);
    const error = await failureOf(server.connect().request(get()));
    expect(error).toMatchObject({ message: expect.stringMatching(/TLS: .*certificate required$/), permanent: true });
  });
});

test("a key that is not the certificate's is refused, whatever its type", async () => {
  const server = await serve("h2");
  const { certificate } = await authority.issueClient("ada", []);
  const otherType = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  for (const key of [stranger.key, otherType]) {
    await expectRefusal(server.connect({ user: asUser({ certificate, key }) }), "certificate and key cannot be used");
  }
});

test("a monitor's probe of a URL checks the certificate unless it is insecure, and reuses its connection", async () => {
  const ports = [];
  const server = createServer(tlsOptions, ({ socket }, response) =>
    response.end(String(ports.push(socket.remotePort))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const ended = new AbortController();
  onTestFinished(() => {
    ended.abort();
    server.close();
  });
  const url = new URL(`https://127.0.0.1:${server.address().port}`);
  await expect(urlProbe({ url }, "new", ended.signal)(ended.signal)).rejects.toThrow(/certificate/);
  const probe = urlProbe({ url, insecure: true }, "reused", ended.signal);
  await probe(ended.signal);
  await new Promise(setImmediate);
  await probe(ended.signal);
  expect(ports).toEqual([ports[0], ports[0]]);
});
