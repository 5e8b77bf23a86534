import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { create } from "tar";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { installDirectory } from "../../../src/process/binaries/catalog.ts";
import { findBinaries } from "../../../src/process/binaries/find.ts";
import { releases } from "../../../src/process/binaries/releases.ts";
import { findOnPath } from "../../../src/process/path.ts";
import { eventually, linesOf, scratch, useHarness, writeScript } from "../../support/processes.js";
import { serve, withoutProxies } from "../download/serve.js";

// No test may reach the makers' servers.
vi.mock("../../../src/process/binaries/releases.ts", () => ({ releases: [] }));

const tools = ["mkdir", "chmod", "sleep"].map((name) => [name, findOnPath(name)]);
const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
let home;

beforeEach(() => {
  home = scratch();
  releases.length = 0;
  withoutProxies();
  for (const name of Object.keys(process.env)) {
    if (/^(TEST_ASSET_|KUBEBUILDER_ASSETS|MAMBA_EXE|CONDA_EXE)/.test(name)) vi.stubEnv(name, undefined);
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
      ["etcd=3.4.16", "kubernetes-server=1.34.3"].map((spec) =>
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
    const versions = Object.values(found).map((file) => /v([\d.]+)/.exec(readFileSync(file, "utf8"))[1]);
    expect(versions).toEqual(["1.34.1", "1.34.1", "1.34.3"]);
    expect(readdirSync(cache())).toEqual(["etcd", "kube-apiserver", "kube-controller-manager"]);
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
