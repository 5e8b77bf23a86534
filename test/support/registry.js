// Debian's docker-registry on loopback.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { unpackPackage } from "../../src/process/binaries/debian.ts";
import { start } from "../../src/process/child.ts";
import { findOnPath } from "../../src/process/path.ts";
import { imagesFolder } from "./image-archive.js";

export const account = { username: "tester", password: "right-password" };
export const basicOf = ({ username, password }) => Buffer.from(`${username}:${password}`).toString("base64");
const htpasswd = "tester:$2b$04$YAUUb5wo2IwZfZvcUsDNRuRZMTuNsT3O.qO71kzK7PZ/AN50c...i\n";

/** The package is unpacked, since installing it would start a registry that is open to the network. */
async function registryProgram() {
  const program = findOnPath("docker-registry") ?? join(imagesFolder, "docker-registry");
  if (existsSync(program)) return program;
  mkdirSync(imagesFolder, { recursive: true });
  const into = mkdtempSync(join(imagesFolder, "package-"));
  await unpackPackage("docker-registry", { into, shared: into });
  renameSync(join(into, "root/usr/bin/docker-registry"), program);
  rmSync(into, { recursive: true });
  return program;
}

/**
 * `signIn` is "basic", for `account`, or `{ realm, certificate, tokenFor(repository) }` for a token service.
 * Gives `{ host, push(name, image), stop() }`.
 */
export async function startRegistry({ signIn } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "registry-"));
  const file = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const token = signIn?.realm && { realm: signIn.realm, service: "registry", issuer: "tests" };
  const auth = token
    ? { token: { ...token, rootcertbundle: file("issuer.crt", signIn.certificate) } }
    : signIn && { htpasswd: { realm: "tests", path: file("htpasswd", htpasswd) } };
  const storage = { filesystem: { rootdirectory: join(folder, "data") }, delete: { enabled: true } };
  const config = {
    version: "0.1",
    log: { accesslog: { disabled: true } },
    storage,
    http: { addr: "127.0.0.1:0" },
    auth,
  };
  const child = await start(await registryProgram(), ["serve", file("config.yml", JSON.stringify(config))]);
  const host = await new Promise((resolve, reject) => {
    const timer = setInterval(() => {
      const [, address] = /listening on ([\d.:]+)/.exec(child.output.toString()) ?? [];
      if (address) resolve(address);
      if (address) clearInterval(timer);
    }, 10);
    child.exited.then(() => {
      clearInterval(timer);
      reject(new Error(`docker-registry ended: ${child.output}`));
    });
  });

  async function send(repository, method, path, body, type = "application/octet-stream") {
    const authorization = token ? `Bearer ${signIn.tokenFor(repository)}` : `Basic ${basicOf(account)}`;
    const url = new URL(path, `http://${host}/v2/${repository}/`);
    const reply = await fetch(url, { method, body, headers: { authorization, "content-type": type } });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${url}: ${reply.status} ${text}`);
    return reply;
  }

  return {
    host,
    /** `name` is `repository:tag`, and `image` is from `imageOf`. */
    async push(name, { blobs, manifest, descriptor }) {
      const [repository, tag] = name.split(":");
      for (const [digest, bytes] of blobs) {
        const upload = await send(repository, "POST", "blobs/uploads/");
        await send(repository, "PUT", `${upload.headers.get("location")}&digest=${digest}`, bytes);
      }
      await send(repository, "PUT", `manifests/${tag}`, manifest, descriptor.mediaType);
    },
    remove: (repository, { descriptor }) => send(repository, "DELETE", `manifests/${descriptor.digest}`),
    async stop() {
      await child.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
