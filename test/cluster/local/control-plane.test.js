import { existsSync, readdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, inject, onTestFinished, test, vi } from "vitest";
import { startControlPlane } from "../../../src/local/control-plane.ts";
import { findBinaries } from "../../../src/process/binaries/find.ts";
import { run } from "../../../src/process/child.ts";
import { serve } from "../../integration/download/serve.js";
import { eventually, isAlive, processesWith, scratch, useHarness, writeScript } from "../../support/processes.js";

const startHarness = useHarness("src/local/control-plane.ts");
afterEach(() => vi.unstubAllEnvs());

/** Resolves to what kubectl printed, whether it succeeded or not. */
async function kubectl(kubeconfig, words) {
  const args = ["--kubeconfig", kubeconfig, "--cache-dir", scratch(), ...words.split(" ")];
  return (await run(join(inject("binDirectory"), "kubectl"), args)).output.trim();
}

function listeningAddresses(pid) {
  const links = readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return [];
    }
  });
  return ["/proc/net/tcp", "/proc/net/tcp6"]
    .filter(existsSync)
    .flatMap((file) => readFileSync(file, "utf8").split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === "0A" && links.includes(`socket:[${fields[9]}]`))
    .map((fields) => fields[1].split(":")[0]);
}

describe("the bare control plane is envtest's", () => {
  const bare = (words) => kubectl(inject("bareKubeconfig"), words);

  test("it takes a privileged pod with no service account, and gives services addresses in 10.0.0.0/24", async () => {
    expect(await bare("run p --image=x --privileged --dry-run=server")).toBe("pod/p created (server dry run)");
    expect(await bare("get serviceaccount default")).toContain("NotFound");
    expect(await bare("get servicecidr kubernetes -o jsonpath={.spec.cidrs}")).toBe('["10.0.0.0/24"]');
  });

  test("a watch with no resourceVersion starts with what there is, although others have written since", async () => {
    await bare("create quota quiet --hard=pods=9 --namespace=kube-node-lease");
    await bare("create configmap later --namespace=kube-node-lease");
    const path = "/api/v1/namespaces/kube-node-lease/resourcequotas?watch=true&timeoutSeconds=1";
    expect(await bare(`get --raw ${path}`)).toMatch(/^\{"type":"ADDED".*"name":"quiet"/);
  });

  test("a service account's token works, under RBAC", async () => {
    await bare("create serviceaccount token-holder");
    const token = await bare("create token token-holder");
    const kubeconfig = join(scratch(), "kubeconfig");
    const admin = readFileSync(inject("bareKubeconfig"), "utf8");
    writeFileSync(kubeconfig, admin.replace(/client-certificate-data.*/s, `token: ${token}\n`));
    expect(await kubectl(kubeconfig, "get --raw /api/v1/secrets")).toContain(
      'User "system:serviceaccount:default:token-holder" cannot list',
    );
    await bare("delete serviceaccount token-holder");
  });
});

test("with the controller manager, pods get their service account", async () => {
  const words = "run p --image=x --dry-run=server -o jsonpath={.spec.serviceAccountName}";
  expect(await kubectl(inject("fullKubeconfig"), words)).toBe("default");
});

test("a cluster starts despite a taken port and foreign settings, is private, reports a death, and stops", async () => {
  const home = scratch();
  const { "kube-apiserver": real } = await findBinaries(["kube-apiserver"]);
  const taken = new URL((await serve(() => {})).url).port;
  // The first launch loses the race for its port.
  const unlucky = `[ -e ${home}/tried ] || { touch ${home}/tried; set -- "$@" --secure-port=${taken}; }`;
  const wrapper = `[ "$1" = --version ] || ${unlucky}; exec ${real} "$@"`;
  vi.stubEnv("TEST_ASSET_KUBE_APISERVER", writeScript(join(home, "kube-apiserver"), wrapper));
  vi.stubEnv("ETCD_DATA_DIR", join(home, "another etcd"));
  vi.stubEnv("STARTED_BY", home);
  let output = "";
  const onOutput = (program, text) => {
    if (program === "kube-apiserver") output += text;
  };
  const onDeath = vi.fn();

  const cluster = await startControlPlane({ controllerManager: true, onOutput, onDeath });
  onTestFinished(cluster.stop);

  expect(output).toContain("address already in use");
  expect(cluster.description).toMatch(/^local control plane v1\.\d+.* at https:\/\/127\.0\.0\.1:\d+$/);
  expect(existsSync(join(cluster.binDirectories[0], "kubectl"))).toBe(true);
  expect(await kubectl(cluster.kubeconfig, "get serviceaccount default -o name")).toBe("serviceaccount/default");
  expect(statSync(cluster.kubeconfig).mode & 0o777).toBe(0o600);
  expect(statSync(dirname(cluster.kubeconfig)).mode & 0o777).toBe(0o700);
  const servers = processesWith("STARTED_BY", home).filter(({ name }) => name !== "sh");
  expect(Object.fromEntries(servers.map(({ name, pid }) => [name, listeningAddresses(pid)]))).toEqual({
    etcd: [],
    "kube-apiserver": ["0100007F"],
    "kube-controller": [],
  });

  expect(onDeath).not.toHaveBeenCalled();
  process.kill(servers.find(({ name }) => name === "etcd").pid, "SIGKILL");
  await eventually(() => expect(onDeath).toHaveBeenCalled());
  await Promise.all([cluster.stop(), cluster.stop()]);
  expect(onDeath.mock.calls).toEqual([[expect.stringMatching(/^etcd was killed by SIGKILL/)]]);
  expect(servers.filter(({ pid }) => isAlive(pid))).toEqual([]);
  expect(existsSync(dirname(cluster.kubeconfig))).toBe(false);
});

test("of two harnesses at once, the killed one leaves nothing and the other's kept cluster lives on", async () => {
  const started = (options) => `
    const cluster = await api.startControlPlane(${JSON.stringify(options)});
    console.log(JSON.stringify(cluster));`;
  const killed = startHarness(started({}));
  const keeper = startHarness(`${started({ keep: true })} await cluster.stop();`);
  const kept = JSON.parse(await keeper.firstOutput);
  const names = ({ temporary }) => processesWith("TMPDIR", temporary).map(({ name }) => name);
  try {
    const doomed = JSON.parse(await killed.firstOutput);
    expect(await kubectl(doomed.kubeconfig, "create namespace only-here")).toBe("namespace/only-here created");
    expect(names(killed)).toEqual(expect.arrayContaining(["etcd", "kube-apiserver"]));

    killed.child.kill("SIGKILL");

    await eventually(() => expect(names(killed)).toEqual([]));
    expect(readdirSync(killed.temporary)).toEqual([]);
    expect(await keeper.exited).toEqual([0, null]);
    expect(await kubectl(kept.kubeconfig, "get namespace only-here")).toContain("NotFound");
  } finally {
    await run("sh", ["-c", kept.howToStop]);
  }
  await eventually(() => expect(names(keeper)).toEqual([]));
  expect(readdirSync(keeper.temporary)).toEqual([]);
});
