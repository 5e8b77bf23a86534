// Images for tests, made of Debian's programs and the project's own code.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { archiveOf, copied, imageOf } from "./image-archive.js";

/** A layer with a shell and every applet of busybox-static. */
export function busyboxLayer() {
  const applets = execFileSync("/bin/busybox", ["--list"], { encoding: "utf8" }).match(/\S+/g);
  return {
    ...Object.fromEntries(applets.map((applet) => [`bin/${applet}`, { link: "busybox" }])),
    ...copied("/bin/busybox", "bin/busybox"),
    "usr/bin/env": { link: "/bin/busybox" },
    "etc/passwd": "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n",
    "etc/group": "root:x:0:\nnogroup:x:65534:\n",
    root: { folder: true, mode: 0o700 },
    tmp: { folder: true, mode: 0o1777 },
  };
}

/** The path of an archive of the image `seatrial.test/busybox:1`. */
export function busyboxArchive() {
  return archiveOf("seatrial.test/busybox:1", imageOf({ layers: [busyboxLayer()], config: { Cmd: ["sh"] } }));
}

const repository = fileURLToPath(new URL("../..", import.meta.url));
const readJson = (path) => JSON.parse(readFileSync(join(repository, path), "utf8"));

/** A program of this machine at `to`, with the libraries that it loads. */
function programLayer(program, to) {
  const files = copied(realpathSync(program), to);
  const listing = spawnSync("ldd", [program], { encoding: "utf8" }).stdout;
  for (const library of listing.match(/\/\S+(?= \(0x)/g) ?? []) copied(realpathSync(library), library.slice(1), files);
  return files;
}

/** What the images of Node.js have that we use. */
function nodeLayers() {
  const users = { "etc/passwd": "root:x:0:0::/root:/bin/sh\nnode:x:1000:1000::/home/node:/bin/sh\n" };
  const home = { "home/node": { folder: true, owner: 1000 } };
  return [busyboxLayer(), { ...programLayer(process.execPath, "usr/local/bin/node"), ...users, ...home }];
}

/** These packages and all that they need, as npm has installed them here, less their types and source maps. */
function packagesLayer(names, to) {
  const { packages } = readJson("package-lock.json");
  const folders = new Set();
  function add(name, from) {
    const folder = join(from, "node_modules", name);
    if (!packages[folder]) return from && add(name, from.replace(/\/?node_modules\/(@[^/]+\/)?[^/]+$/, ""));
    if (folders.has(folder) || !existsSync(join(repository, folder))) return;
    folders.add(folder);
    const { dependencies, optionalDependencies } = packages[folder];
    for (const needed of Object.keys({ ...dependencies, ...optionalDependencies })) add(needed, folder);
  }
  for (const name of names) add(name, "");
  const files = {};
  for (const folder of folders) copied(join(repository, folder), join(to, folder), files, /\.(map|[cm]?ts)$/);
  return files;
}

/** The image of the Containerfile, with busybox in place of Debian's tools, and no git. */
export function seatrialArchive(kubectl) {
  const { files, version, dependencies, optionalDependencies } = readJson("package.json");
  const own = {};
  for (const name of ["package.json", ...files]) copied(join(repository, name), `opt/seatrial/${name}`, own);
  own["opt/seatrial/dist/seatrial.js"].mode = 0o755;
  for (const name of ["seatrial", "kubectl-seatrial"]) {
    own[`usr/local/bin/${name}`] = { link: "/opt/seatrial/dist/seatrial.js" };
  }
  const packages = packagesLayer(Object.keys({ ...dependencies, ...optionalDependencies }), "opt/seatrial");
  const layers = [...nodeLayers(), programLayer(kubectl, "usr/local/bin/kubectl"), packages, own];
  const config = { User: "1000:1000", WorkingDir: "/home/node", Entrypoint: ["seatrial"] };
  return archiveOf(`localhost/seatrial:${version}`, imageOf({ layers, config }));
}

/** The image of the example operator's Containerfile. `script` is the built operator. */
export function operatorArchive(script) {
  const layers = [
    ...nodeLayers(),
    packagesLayer(["@kubernetes/client-node"], "app"),
    copied(script, "app/operator.mjs"),
  ];
  const config = { User: "1000:1000", Entrypoint: ["node", "/app/operator.mjs"] };
  return archiveOf("docker.io/library/website-operator:dev", imageOf({ layers, config }));
}

/** Debian's Redis. Its server is the program in redis-tools, under another name; redis-server would start a service. */
export function redisArchive(name) {
  const server = programLayer("/usr/bin/redis-check-rdb", "usr/local/bin/redis-server");
  const client = programLayer("/usr/bin/redis-cli", "usr/local/bin/redis-cli");
  return archiveOf(
    name,
    imageOf({ layers: [busyboxLayer(), { ...server, ...client }], config: { Cmd: ["redis-server"] } }),
  );
}

/** busybox that runs a script. */
export const scriptImage = (script) => imageOf({ layers: [busyboxLayer()], config: { Cmd: ["sh", "-c", script] } });
