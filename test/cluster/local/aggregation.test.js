// It has a control plane of its own, because an APIService changes discovery for every client.
import { once } from "node:events";
import { createServer } from "node:https";
import { expect, onTestFinished, test } from "vitest";
import { startControlPlane } from "../../../src/local/control-plane.ts";
import { createAuthority } from "../../../src/local/pki.ts";
import { eventually, Space } from "./support.js";

test("an extension API server can trust who the API server says is calling", async () => {
  const cluster = await startControlPlane();
  onTestFinished(cluster.stop);
  const space = await new Space(cluster.kubeconfig).open();
  onTestFinished(space.close);
  const published = await eventually(async () => {
    const query = { ...space.query("ConfigMap", "extension-apiserver-authentication"), namespace: "kube-system" };
    return (await space.client.get(query)).data;
  });
  const ca = published["requestheader-client-ca-file"];
  expect(ca).toContain("CERTIFICATE");
  expect(ca).not.toBe(published["client-ca-file"]);

  const authority = await createAuthority("extension");
  const { key, certificate } = await authority.issueServer([`echo.${space.namespace}.svc`]);
  const [userHeader] = JSON.parse(published["requestheader-username-headers"]);
  const server = createServer({ key, cert: certificate, ca, requestCert: true }, ({ headers, socket }, response) => {
    response.setHeader("content-type", "application/json");
    const proxy = socket.getPeerCertificate().subject.CN;
    response.end(JSON.stringify({ user: headers[userHeader.toLowerCase()], proxy }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  await space.create("Service", {
    metadata: { name: "echo" },
    spec: { type: "ExternalName", externalName: "localhost" },
  });
  const type = { apiVersion: "apiregistration.k8s.io/v1", kind: "APIService" };
  await space.client.create(type, {
    ...type,
    metadata: { name: "v1.echo.example.com" },
    spec: {
      group: "echo.example.com",
      version: "v1",
      groupPriorityMinimum: 100,
      versionPriority: 100,
      caBundle: Buffer.from(authority.certificate).toString("base64"),
      service: { name: "echo", namespace: space.namespace, port: server.address().port },
    },
  });

  const seen = await eventually(() => space.client.send("GET", "/apis/echo.example.com/v1/callers", {}));
  expect(seen).toEqual({ user: "admin", proxy: JSON.parse(published["requestheader-allowed-names"])[0] });
});
