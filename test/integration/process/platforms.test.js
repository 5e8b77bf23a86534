// Which source each binary would come from on each platform. Nothing is downloaded.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { create } from "tar";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { nodeBinaryNames } from "../../../src/local/node/binaries.ts";
import { installDirectory } from "../../../src/process/binaries/catalog.ts";
import { releases } from "../../../src/process/binaries/releases.ts";
import { offersOf, remedyFor } from "../../../src/process/binaries/sources.ts";
import { scratch, writeScript } from "../../support/processes.js";

const real = { platform: process.platform, arch: process.arch, PATH: process.env.PATH };
const minors = ["1.30", "1.31", "1.32", "1.33", "1.34", "1.35", "1.36", "1.37"];
const servers = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];
const local = ["etcd", "kubectl", ...servers];
let home;

const be = (platform, arch) =>
  Object.defineProperties(process, { platform: { value: platform }, arch: { value: arch } });
const addConda = () => writeScript(join(home, "micromamba"), "");
const firstOffer = (name, version) => offersOf(name, version).find((offer) => offer.id)?.id;

beforeEach(() => {
  home = scratch();
  for (const name of ["MAMBA_EXE", "CONDA_EXE", "SEATRIAL_INSTALL_FROM"]) vi.stubEnv(name, undefined);
  vi.stubEnv("PATH", home);
  vi.stubEnv("XDG_CACHE_HOME", join(home, "my cache"));
});
afterEach(() => {
  be(real.platform, real.arch);
  vi.unstubAllEnvs();
});

test.each([
  ["x64", "amd64"],
  ["arm64", "arm64"],
])("Linux on %s needs no package manager for any minor", (arch, goArch) => {
  be("linux", arch);
  for (const minor of minors) {
    for (const name of [...local, ...nodeBinaryNames, "opa"]) expect(firstOffer(name, minor), name).toContain(goArch);
    for (const name of [...servers, "kubelet", "kubectl"]) expect(firstOffer(name, minor)).toContain(`v${minor}.`);
  }
});

test("Apple silicon takes the servers from conda-forge, and etcd from an archive", () => {
  be("darwin", "arm64");
  expect(firstOffer("kube-scheduler", "1.34")).toBeUndefined();
  expect(remedyFor(["kube-scheduler"], "1.34")).toMatch(/\n {2}brew install micromamba$/);
  addConda();
  expect(firstOffer("kube-scheduler", "1.31")).toBe("kubernetes-server=1.31");
  expect(firstOffer("etcd", "1.31")).toMatch(/envtest-v1.31.0-darwin-arm64/);
});

test("conda-forge is not asked for servers where it builds none", () => {
  addConda();
  be("linux", "arm64");
  expect(firstOffer("kube-scheduler", "1.34")).toMatch(/kubernetes-server-linux-arm64/);
  be("darwin", "x64");
  expect(firstOffer("kube-apiserver", "1.34")).toMatch(/envtest-v1.34.1-darwin-amd64/);
  expect(firstOffer("kube-scheduler", "1.34")).toBeUndefined();
  expect(remedyFor(["kube-scheduler"], "1.34")).toContain("make -C kubernetes WHAT='cmd/kube-scheduler'");
});

test.each([
  ["1.25", "1.30"],
  ["1.30", "1.30"],
  ["1.33.4", "1.33"],
  ["1.37", "1.36"],
])("etcd for %s is that of %s, and conda-forge's is the last resort", (version, minor) => {
  be("linux", "x64");
  addConda();
  expect(offersOf("etcd", version).map(({ id }) => id)).toEqual([
    expect.stringContaining(`envtest-v${minor}.`),
    "etcd=3.4.16",
  ]);
});

test("SEATRIAL_INSTALL_FROM leaves sources out", () => {
  addConda();
  vi.stubEnv("SEATRIAL_INSTALL_FROM", "Conda-Forge, apt");
  expect(offersOf("etcd", "1.34").map(({ id }) => id)).toEqual(["etcd=3.4.16"]);
  vi.stubEnv("SEATRIAL_INSTALL_FROM", "conda");
  expect(() => offersOf("etcd", "1.34")).toThrow("names conda, which is not one of conda-forge, apt, releases");
});

test("the command for a version with no checksum fills the cache", async () => {
  be("linux", "arm64");
  for (const name of servers) writeScript(join(home, "kubernetes/server/bin", name), "");
  await create({ cwd: home, gzip: true, file: join(home, "archive") }, ["kubernetes"]);
  writeScript(
    join(home, "curl"),
    `[ $2 = https://dl.k8s.io/v1.29.0/kubernetes-server-linux-arm64.tar.gz ] && cat archive`,
  );
  const command = remedyFor(servers.slice(1), "1.29").split("\n").at(-1);
  execFileSync("/bin/sh", ["-c", command], { cwd: home, env: { PATH: `${home}:${real.PATH}` } });
  expect(readdirSync(installDirectory("1.29"))).toEqual(servers.slice(1));
});

test("every checksum is whole, and none is repeated", () => {
  const all = releases.flatMap(({ sha512 = {}, sha256 = {} }) => {
    for (const sum of Object.values(sha512)) expect(sum).toMatch(/^[0-9a-f]{128}$/);
    for (const sum of Object.values(sha256)) expect(sum).toMatch(/^[0-9a-f]{64}$/);
    return [...Object.values(sha512), ...Object.values(sha256)];
  });
  expect(new Set(all).size).toBe(all.length);
});
