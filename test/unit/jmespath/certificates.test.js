import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { expect, test } from "vitest";
import { search } from "../tree/support.js";

const rsa = { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256", modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1) };
const keysFor = (algorithm) => crypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
const keys = await keysFor(rsa);
const names = new x509.SubjectAlternativeNameExtension([
  { type: "dns", value: "web.example" },
  { type: "ip", value: "2001:db8::1" },
]);
const decode = (made) => search("x509_decode(@)", made.toString("pem"));

test("a certificate has the fields of Go's", async () => {
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    serialNumber: "2a",
    name: "O=Acme, CN=web",
    notBefore: new Date("2024-01-02T03:04:05Z"),
    notAfter: new Date("2060-01-01T00:00:00Z"),
    signingAlgorithm: rsa,
    keys,
    extensions: [
      names,
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature | x509.KeyUsageFlags.keyCertSign),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth]),
    ],
  });
  expect(await decode(certificate)).toMatchObject({
    Raw: certificate.toString("base64"),
    Version: 3,
    SerialNumber: 42,
    SignatureAlgorithm: 4,
    PublicKey: { E: 65537 },
    Subject: { CommonName: "web", Organization: ["Acme"], Country: null },
    NotBefore: "2024-01-02T03:04:05Z",
    NotAfter: "2060-01-01T00:00:00Z",
    DNSNames: ["web.example"],
    IPAddresses: ["2001:db8::1"],
    IsCA: true,
    MaxPathLenZero: true,
    KeyUsage: 33,
    ExtKeyUsage: [2],
  });
});

test("so has a request, unless it is cut short or its key is not RSA", async () => {
  const create = (options) => x509.Pkcs10CertificateRequestGenerator.create({ name: "CN=db", ...options });
  const request = await create({ keys, signingAlgorithm: rsa, extensions: [names] });
  expect(await decode(request)).toMatchObject({ Version: 0, Subject: { CommonName: "db" }, DNSNames: ["web.example"] });
  await expect(decode(request.toString("pem").replace(/\n.*\n-----END/, "\n-----END"))).rejects.toThrow("malformed");
  const curve = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  await expect(decode(await create({ keys: await keysFor(curve), signingAlgorithm: curve }))).rejects.toThrow(
    "only RSA",
  );
});
