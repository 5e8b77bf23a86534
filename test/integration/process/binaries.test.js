import { createHash } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { create } from "tar";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { findPasta } from "../../../src/local/node/binaries.ts";
import { cachedFile, installDirectory } from "../../../src/process/binaries/catalog.ts";
import { findBinaries } from "../../../src/process/binaries/find.ts";
import { releases } from "../../../src/process/binaries/releases.ts";
import { findOnPath } from "../../../src/process/path.ts";
import { eventually, linesOf, scratch, useHarness, writeScript } from "../../support/processes.js";
import { serve, withoutProxies } from "../download/serve.js";

// No test may reach the makers' servers.
vi.mock("../../../src/process/binaries/releases.ts", () => ({ releases: [] }));

const tools = ["mkdir", "chmod", "sleep", "cat", "ln"].map((name) => [name, findOnPath(name)]);
const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
let home;

beforeEach(() => {
  home = scratch();
  releases.length = 0;
  withoutProxies();
  for (const name of Object.keys(process.env)) {
    if (/^(TEST_ASSET_|KUBEBUILDER_ASSETS|MAMBA_EXE|CONDA_EXE|SEATRIAL_INSTALL_FROM)/.test(name))
      vi.stubEnv(name, undefined);
  }
  mkdirSync(join(home, "path"));
  for (const [name, file] of tools) symlinkSync(file, join(home, "path", name));
  vi.stubEnv("PATH", join(home, "path"));
  vi.stubEnv("XDG_CACHE_HOME", join(home, "cache"));
});
afterEach(() => vi.unstubAllEnvs());

const cache = (version = "1.34") => installDirectory(version);
const program = (file, version = "1.34.3") => writeScript(file, `echo Kubernetes v${version}`);

function standInConda(name, ending = "") {
  writeScript(
    join(home, "path", name),
    `echo "${name} $*" >> ${home}/calls
    while [ "$1" != --prefix ]; do shift; done
    mkdir -p "$2/bin"; cd "$2/bin"
    case $3 in
      etcd=*) names=etcd ;;
      kubernetes-server=*) names="kube-apiserver kube-controller-manager" ;;
    esac
    for name in $names; do echo 'echo v1.34.3' > $name; chmod +x $name; done
    ${ending}`,
  );
}

describe("finding", () => {
  test("prefers TEST_ASSET_*, then KUBEBUILDER_ASSETS, then PATH, then the cache", async () => {
    const expectNow = async (file) =>
      expect(await findBinaries(["kube-apiserver"])).toEqual({ "kube-apiserver": file });
    expect(cache().startsWith(join(home, "cache/seatrial/"))).toBe(true);
    await expectNow(program(join(cache(), "kube-apiserver")));
    await expectNow(program(join(home, "path/kube-apiserver")));
    vi.stubEnv("KUBEBUILDER_ASSETS", home);
    await expectNow(join(home, "path/kube-apiserver"));
    await expectNow(program(join(home, "kube-apiserver")));
    vi.stubEnv("TEST_ASSET_KUBE_APISERVER", join(home, "mine"));
    await expectNow(program(join(home, "mine")));
  });

  test.each(["TEST_ASSET_ETCD", "KUBEBUILDER_ASSETS"])("%s that points at nothing is an error", async (variable) => {
    program(join(home, "path/etcd"));
    vi.stubEnv(variable, join(home, "absent"));
    await expect(findBinaries(["etcd"])).rejects.toThrow(`${variable} is ${home}/absent, which is not`);
  });

  test("a server of another version than the one asked for is passed over, or refused if a variable names it", async () => {
    const onPath = program(join(home, "path/kube-apiserver"), "1.33.1");
    const cached = program(join(cache("1.3"), "kube-apiserver"), "1.3.0");
    const find = async (kubernetesVersion) =>
      (await findBinaries(["kube-apiserver"], { kubernetesVersion }))["kube-apiserver"];
    for (const spelling of ["1.33", "v1.33.1", "1.33.x"]) expect(await find(spelling)).toBe(onPath);
    expect(await find("1.3")).toBe(cached);
    await expect(find("../latest")).rejects.toThrow("is not a Kubernetes version");
    vi.stubEnv("TEST_ASSET_KUBE_APISERVER", onPath);
    await expect(find("1.3")).rejects.toThrow(/TEST_ASSET_KUBE_APISERVER gives .* not of Kubernetes 1.3$/);
  });

  test("a kubelet on PATH must be of the API server's minor", async () => {
    program(join(home, "path/kube-apiserver"), "1.31.2");
    const cached = program(join(cache("1.31"), "kubelet"), "1.31.4");
    const find = async () => (await findBinaries(["kube-apiserver", "kubelet"])).kubelet;
    program(join(home, "path/kubelet"), "1.34.0");
    expect(await find()).toBe(cached);
    expect([program(join(home, "path/kubelet"), "1.31.9"), await find()]).toEqual(
      Array(2).fill(join(home, "path/kubelet")),
    );
  });

  test("a node's binary on PATH must be new enough, whole, and usable by other users", async () => {
    const cached = program(cachedFile("containerd", "1.34"), "1.7.0");
    const find = async () => (await findBinaries(["containerd"])).containerd;
    const own = program(join(home, "path/containerd"), "1.10.0");
    expect(await find()).toBe(cached);
    for (const name of ["ctr", "containerd-shim-runc-v2"]) program(join(home, "path", name), "1.10.0");
    chmodSync(own, 0o755);
    expect(await find()).toBe(own);
    chmodSync(own, 0o750);
    expect(await find()).toBe(cached);
    chmodSync(program(own, "1.5.13"), 0o755);
    expect(await find()).toBe(cached);
    vi.stubEnv("TEST_ASSET_CONTAINERD", own);
    await expect(find()).rejects.toThrow("which is not of version 1.6.0 or later");
  });

  test("a missing pasta is reported, and is no error", async () => {
    const onProgress = vi.fn();
    expect(await findPasta({ onProgress })).toBeUndefined();
    expect(onProgress).toHaveBeenCalledWith(expect.stringMatching(/^cannot install pasta:/));
  });

  test("offline installs nothing and says what to do", async () => {
    standInConda("micromamba");
    await expect(findBinaries(["etcd"], { offline: true })).rejects.toThrow(
      /cannot find etcd.*--offline.*TEST_ASSET_ETCD/,
    );
    expect(readdirSync(home)).toEqual(["path"]);
  });
});

describe("installing with conda", () => {
  const startHarness = useHarness("src/process/binaries/find.ts");

  test.each(["micromamba", "mamba", "conda"])("%s is run once for each package, on conda-forge alone", async (name) => {
    standInConda(name);
    const onProgress = vi.fn();
    const found = await findBinaries(["etcd", "kube-apiserver"], { onProgress });
    expect(found).toEqual({ etcd: join(cache(), "etcd"), "kube-apiserver": join(cache(), "kube-apiserver") });
    await findBinaries(["kube-controller-manager"]);
    expect(linesOf(join(home, "calls"))).toEqual(
      ["kubernetes-server=1.34.3", "etcd=3.4.16"].map((spec) =>
        expect.stringMatching(`^${name} create .*--override-channels --channel conda-forge --prefix \\S+ ${spec}$`),
      ),
    );
    expect(readdirSync(cache())).toEqual(["etcd", "kube-apiserver", "kube-controller-manager"]);
    expect(onProgress.mock.calls[0][0]).toContain(`from conda-forge with ${name}`);
  });

  test("a controller manager is installed in the version of the API server that was found", async () => {
    standInConda("micromamba");
    const own = program(join(home, "path/kube-apiserver"), "1.31.2");
    expect(await findBinaries(["kube-apiserver", "kube-controller-manager"])).toEqual({
      "kube-apiserver": own,
      "kube-controller-manager": join(cache("1.31"), "kube-controller-manager"),
    });
    expect(linesOf(join(home, "calls"))[0]).toMatch(/ kubernetes-server=1.31$/);
  });

  test("installs at the same time all succeed", async () => {
    standInConda("micromamba", "sleep 0.1");
    const found = await Promise.all([1, 2, 3, 4].map(() => findBinaries(["etcd"])));
    expect(found).toEqual(Array(4).fill({ etcd: join(cache(), "etcd") }));
    expect(readdirSync(cache())).toEqual(["etcd"]);
  });

  test.each([
    ["echo nothing provides it; exit 1", /micromamba exited with status 1.*nothing provides it/s],
    ["echo 'exit 1' > etcd", /the etcd that was downloaded does not run on this machine/],
    ["chmod -x etcd", /the download does not contain etcd/],
  ])("a failure (%s) installs nothing", async (ending, message) => {
    standInConda("micromamba", ending);
    await expect(findBinaries(["etcd"])).rejects.toThrow(message);
    expect(readdirSync(cache())).toEqual([]);
  });

  const hang = () => `echo > ${home}/halfway; sleep 300`;
  const halfway = () => eventually(() => expect(existsSync(join(home, "halfway"))).toBe(true));

  test("an abort leaves nothing", async () => {
    standInConda("micromamba", hang());
    const controller = new AbortController();
    const finding = findBinaries(["etcd"], { signal: controller.signal });
    await halfway();
    controller.abort(new Error("enough"));
    await expect(finding).rejects.toThrow(/^enough$/);
    expect(readdirSync(cache())).toEqual([]);
  });

  test("SIGKILL leaves nothing", async () => {
    standInConda("micromamba", hang());
    const { child } = startHarness(`await api.findBinaries(["etcd"]);`);
    await halfway();
    expect(readdirSync(cache())).toEqual([expect.stringMatching(/^\.installing-/)]);
    child.kill("SIGKILL");
    await eventually(() => expect(readdirSync(cache())).toEqual([]));
  });
});

describe("unpacking Debian's packages", () => {
  /** As apt-get: a download needs current lists, and the lists of a `-c` file are its own. */
  function standInApt({ hasLists, version = "1.1.5+ds1", update = "" }) {
    writeScript(
      join(home, "path/apt-get"),
      `lists=${hasLists ? home : "/absent"}
      [ $1 = -c ] && { cat $2 > ${home}/apt.conf; lists=\${2%/*}/lists/fetched; shift 2; }
      echo "$*" >> ${home}/calls
      [ $1 = update ] && { mkdir $lists; ${update || "exit"}; }
      [ -d $lists ] || { echo "E: Unable to locate package $2"; exit 100; }
      echo 'echo runc version ${version}' > $2_1_amd64.deb`,
    );
    writeScript(
      join(home, "path/dpkg-deb"),
      "mkdir -p $3/usr/bin $3/usr/sbin; cat $2 > $3/usr/sbin/runc; chmod 700 $3/usr/sbin/runc; ln -s ../sbin/runc $3/usr/bin",
    );
  }

  test("uses the system's lists, and keeps the binary off the PATH of commands", async () => {
    standInApt({ hasLists: true });
    const { runc } = await findBinaries(["runc"]);
    expect(statSync(runc).mode & 0o777).toBe(0o755);
    expect(linesOf(join(home, "calls"))).toEqual(["download runc"]);
    expect(readdirSync(cache())).toEqual([]);
  });

  test.each(["", "exit 100"])("with absent or stale lists, fetches its own (%s)", async (update) => {
    standInApt({ hasLists: false, update });
    expect(existsSync((await findBinaries(["runc"])).runc)).toBe(true);
    expect(linesOf(join(home, "calls"))).toEqual(["download runc", "update", "download runc"]);
    expect(readFileSync(join(home, "apt.conf"), "utf8")).toContain(`Dir::State::Lists "${cache()}/.installing-`);
  });

  test("refuses one that is too old", async () => {
    standInApt({ hasLists: true, version: "1.0.0~rc93" });
    await expect(findBinaries(["runc"])).rejects.toThrow("the runc that was downloaded is 1.0.0, older than 1.1.0");
    expect(existsSync(cachedFile("runc", "1.34"))).toBe(false);
  });
});

describe("installing from the makers' releases", () => {
  async function publish(version, programs, alter = (bytes) => bytes) {
    const cwd = scratch();
    for (const name of [...programs, "kubelet"]) program(join(cwd, "maker/bin", name), version);
    await create({ cwd, gzip: true, file: join(cwd, "archive") }, ["maker"]);
    const bytes = readFileSync(join(cwd, "archive"));
    const { url } = await serve((_, response) => response.end(alter(bytes)));
    const sha512 = { [platform]: createHash("sha512").update(bytes).digest("hex") };
    releases.push({ version, folder: "maker/bin", binaries: programs, url: () => url, sha512 });
  }

  test("takes each program from an archive that has it, also when conda fails", async () => {
    standInConda("conda", "exit 1");
    await publish("1.33.0", ["etcd", "kube-apiserver"]);
    await publish("1.34.1", ["etcd", "kube-apiserver"]);
    await publish("1.34.3", ["kube-controller-manager"]);
    const found = await findBinaries(["etcd", "kube-apiserver", "kube-controller-manager"]);
    const versions = Object.keys(found)
      .sort()
      .map((name) => /v([\d.]+)/.exec(readFileSync(found[name], "utf8"))[1]);
    expect(versions).toEqual(["1.34.1", "1.34.1", "1.34.3"]);
    expect(readdirSync(cache())).toEqual(["etcd", "kube-apiserver", "kube-controller-manager"]);
  });

  test("each binary comes from the source that has it", async () => {
    standInConda("micromamba", "case $3 in etcd=*) exit 1 ;; esac");
    await publish("1.34.1", ["etcd", "kube-apiserver"]);
    const found = await findBinaries(["etcd", "kube-apiserver", "kube-controller-manager"]);
    expect(readFileSync(found.etcd, "utf8")).toContain("v1.34.1");
    expect(readFileSync(found["kube-apiserver"], "utf8")).toContain("v1.34.3");
  });

  test.each([
    [".", "ptp", "./ptp"],
    ["", "coredns", "coredns"],
  ])("unpacks an archive whose folder is %j", async (folder, name, path) => {
    program(join(home, "maker", name), "1.9.1");
    const bytes = await create({ cwd: join(home, "maker"), gzip: true }, [path]).concat();
    const { url } = await serve((_, response) => response.end(bytes));
    const sha256 = { [platform]: createHash("sha256").update(bytes).digest("hex") };
    releases.push({ version: "1.9.1", folder, binaries: [name], url: () => url, sha256 });
    expect(readFileSync((await findBinaries([name]))[name], "utf8")).toContain("1.9.1");
  });

  test("never installs a server of another version", async () => {
    await publish("1.34.1", ["etcd", "kube-apiserver"]);
    await findBinaries(["etcd"], { kubernetesVersion: "1.29" });
    await expect(findBinaries(["kube-apiserver"], { kubernetesVersion: "1.29" })).rejects.toThrow(
      `no checksum for kube-apiserver 1.29 on ${platform}, only for 1.34.1`,
    );
  });

  test("refuses an archive whose checksum differs", async () => {
    await publish("1.34.1", ["etcd"], (bytes) => Buffer.concat([bytes, Buffer.alloc(1)]));
    await expect(findBinaries(["etcd"])).rejects.toThrow("does not match its published checksum");
    expect(readdirSync(cache())).toEqual([]);
  });
});
