// Each condition is real, in namespaces of the test's own, except that of a Mac.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { requireContainers } from "../../../src/local/node/requirements.ts";
import { findOnPath } from "../../../src/process/path.ts";
import { test } from "../../support/cli.js";

const bin = fileURLToPath(new URL("../../../dist/seatrial.js", import.meta.url));
const system = "/usr/sbin:/usr/bin:/sbin:/bin";
const asRootAfter = (script) => ["unshare", "--map-root-user", "--mount", "sh", "-c", `${script} && exec "$@"`, "sh"];

/** Runs with an empty cache and no conda. `wrapper` is a command that the program's own is appended to. */
function doctor(project, args, { wrapper = [], env } = {}) {
  const [program, ...rest] = [...wrapper, process.execPath, bin, "doctor", ...args];
  const own = { PATH: `${project.path("bin")}:${system}`, XDG_CACHE_HOME: project.path("cache"), ...env };
  return new Promise((resolve) =>
    execFile(program, rest, { env: own }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

async function problems(project, options) {
  const { stdout, stderr } = await doctor(project, ["--json"], options);
  expect(stderr).toBe("");
  return Object.fromEntries(JSON.parse(stdout).capabilities.map(({ name, problems }) => [name, problems.join("\n")]));
}

test("this machine can run real containers", () => expect(requireContainers()).resolves.toBeUndefined());

test("shows what is here and what would be installed, and installs nothing", async ({ project }) => {
  project.write({
    "bin/kube-apiserver": "#!/bin/sh\necho Kubernetes v1.31.2\n",
    "bin/kind": "#!/bin/sh\n",
    "bin/docker": "#!/bin/sh\n",
  });
  const { code, stdout } = await doctor(project, []);
  expect(stdout).toContain(
    "yes  a control plane (--start-control-plane)\n     kube-apiserver 1.31.2\n     installs on first use: etcd\n",
  );
  for (const name of ["simulated nodes", "isolated controllers", "real containers", "kind", "Rego"]) {
    expect(stdout).toContain(`\nyes  ${name} (`);
  }
  expect(stdout).toContain("can be installed: 1.30, 1.31, 1.32, 1.33, 1.34, 1.35, 1.36, 1.37\n");
  expect([code, project.has("cache")]).toEqual([0, false]);
});

test("fails for a version that no source has, with the command that supplies it", async ({ project }) => {
  const { code, stdout } = await doctor(project, ["--kubernetes-version", "1.29"]);
  expect(stdout).toMatch(
    /^no {3}a control plane.*\n +no source has kube-apiserver for Kubernetes 1.29\n.*\n.*curl -fL/m,
  );
  expect(code).toBe(1);
});

test("a user with no ids gets every remedy at once, and may still isolate controllers", async ({ project }) => {
  const hide = asRootAfter(`mount --bind /dev/null ${findOnPath("iptables", system)}`);
  const wrapper = [...hide, "unshare", "--map-user=54321", "--map-group=54321"];
  const found = await problems(project, { wrapper, env: { TEST_ASSET_OPA: "/absent" } });
  expect(found["real containers"]).toMatch(/^there is no iptables in .*\nrun: sudo apt install iptables\n/);
  expect(found["real containers"]).toMatch(/no range of 65536 subordinate ids\n.*sudo usermod --add-subuids/);
  expect(found["isolated controllers"]).toBe("");
  expect(found.Rego).toMatch(/^TEST_ASSET_OPA is \/absent/);
});

test.for(["user", "net"])("a system that allows no %s namespaces", async (kind, { project }) => {
  const found = await problems(project, { wrapper: asRootAfter(`echo 0 > /proc/sys/user/max_${kind}_namespaces`) });
  for (const name of ["isolated controllers", "real containers"]) {
    expect(found[name]).toContain(`is 0\nrun: sudo sysctl -w user.max_${kind}_namespaces=16384`);
  }
  expect(found["simulated nodes"]).toBe("");
});

test("root of a container that has too few ids", async ({ project }) => {
  const found = await problems(project, { wrapper: asRootAfter("true") });
  expect(found["real containers"]).toMatch(/^65536 subordinate ids cannot be mapped .*\n.*ids that the container has/);
});

test("a Mac with no conda", async ({ project }) => {
  project.write({
    "mac.cjs": 'Object.defineProperties(process, { platform: { value: "darwin" }, arch: { value: "arm64" } });',
  });
  const found = await problems(project, { env: { NODE_OPTIONS: `--require ${project.path("mac.cjs")}` } });
  expect(found["a control plane"]).toBe("");
  expect(found["simulated nodes"]).toMatch(
    /^no source has kube-controller-manager.*\n.*\n {2}brew install micromamba$/,
  );
  expect(found["real containers"]).toMatch(/^a real node needs Linux\n.*virtual machine/);
  expect(found.kind).toMatch(/^there is no kind on PATH/);
});
