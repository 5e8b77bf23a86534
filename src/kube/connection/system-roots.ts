import { existsSync, readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";

// Debian and Alpine, Red Hat, openSUSE, then macOS and the BSDs.
const bundles = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** Node alone trusts only its built-in list, and so would refuse a company's authority that kubectl accepts. */
export function systemRoots(env: NodeJS.ProcessEnv): string[] {
  const files = [env.SSL_CERT_FILE || bundles.find(existsSync), env.NODE_EXTRA_CA_CERTS];
  return [
    ...rootCertificates,
    ...files.flatMap((file) => (file && existsSync(file) ? readFileSync(file, "utf8") : [])),
  ];
}
