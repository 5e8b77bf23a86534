// Keys and certificates, made in memory. Import this lazily: the library takes a while to load.
import "reflect-metadata";
import { KeyObject, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";

/** In PEM. */
export interface KeyAndCertificate {
  key: string;
  certificate: string;
}

export interface Authority extends KeyAndCertificate {
  issueServer(hosts: string[]): Promise<KeyAndCertificate>;
  issueClient(user: string, groups: string[]): Promise<KeyAndCertificate>;
}

// An RSA key takes hundreds of times longer to make.
const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const dayMs = 24 * 3600_000;

const generateKeys = () => webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);

function validity() {
  return { notBefore: new Date(Date.now() - dayMs), notAfter: new Date(Date.now() + 365 * dayMs) };
}

function toPem(keys: webcrypto.CryptoKeyPair, certificate: x509.X509Certificate): KeyAndCertificate {
  return {
    key: KeyObject.from(keys.privateKey).export({ type: "sec1", format: "pem" }).toString(),
    certificate: `${certificate.toString("pem")}\n`,
  };
}

export async function createAuthority(name: string): Promise<Authority> {
  const ownKeys = await generateKeys();
  const { digitalSignature, keyCertSign } = x509.KeyUsageFlags;
  const own = await x509.X509CertificateGenerator.createSelfSigned({
    name: [{ CN: [name] }],
    keys: ownKeys,
    signingAlgorithm: algorithm,
    ...validity(),
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(digitalSignature | keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(ownKeys.publicKey),
    ],
  });
  // Python's TLS refuses a certificate without it.
  const issuedByUs = await x509.AuthorityKeyIdentifierExtension.create(ownKeys.publicKey);

  async function issue(subject: x509.JsonName, extensions: x509.Extension[]): Promise<KeyAndCertificate> {
    const keys = await generateKeys();
    const certificate = await x509.X509CertificateGenerator.create({
      subject,
      issuer: own.subjectName,
      publicKey: keys.publicKey,
      signingKey: ownKeys.privateKey,
      signingAlgorithm: algorithm,
      ...validity(),
      extensions: [new x509.KeyUsagesExtension(digitalSignature, true), issuedByUs, ...extensions],
    });
    return toPem(keys, certificate);
  }

  return {
    ...toPem(ownKeys, own),
    issueServer: (hosts) =>
      issue(
        [{ CN: hosts.slice(0, 1) }],
        [
          new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
          new x509.SubjectAlternativeNameExtension(hosts.map((value) => ({ type: isIP(value) ? "ip" : "dns", value }))),
        ],
      ),
    issueClient: (user, groups) =>
      issue(
        [...groups.map((group) => ({ O: [group] })), { CN: [user] }],
        [new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth])],
      ),
  };
}
