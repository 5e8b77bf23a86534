// The package as its users get it, installed into an empty folder on a machine with no compiler.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cachedBinaries } from "../../src/process/binaries/find.ts";

const root = fileURLToPath(new URL("../..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "install-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

// node-gyp fails at once on these, before it would download anything.
const noCompiler = { CC: "false", CXX: "false", npm_config_nodedir: scratch, NODE_GYP_FORCE_PYTHON: "false" };

async function run(cwd, program, args, env) {
  const { kubectl } = await cachedBinaries(["kubectl"]);
  const PATH = [join(cwd, "node_modules/.bin"), dirname(kubectl), process.env.PATH].join(delimiter);
  const options = { cwd, env: { ...process.env, ...noCompiler, NO_COLOR: "1", PATH, ...env } };
  return (await promisify(execFile)(program, args, options)).stdout;
}

async function install(name, source) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  await run(folder, "npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", source]);
  return folder;
}

const example = ["test", "node_modules/seatrial/examples/basics", "--local", "--skip-delete"];

const program = `
import { dialogue, loadSuite, type Monitor, runSuite, startLocalCluster } from "seatrial";

export const monitor: Monitor = {};
const dirs = ["node_modules/seatrial/examples/basics"];
const cluster = await startLocalCluster({ nodes: 1 });
const options = { kubeconfig: cluster.kubeconfig, args: ["--skip-delete"] };
const good = await runSuite({ ...options, dirs });
const bad = await runSuite({ ...options, dirs: ["bad"] });
const refusal = await runSuite({ ...options, dirs: ["missing"] }).catch((error: Error) => error.message);
await cluster.stop();
// @ts-expect-error: the types are real ones
good.nothing;
const names = (await loadSuite({ dirs })).map(({ name }) => name);
console.log(JSON.stringify({ good, bad, refusal, names, hasDialogues: typeof dialogue("d").run }));
`;

let fromGit;
beforeAll(async () => {
  fromGit = await install("from-git", `git+${pathToFileURL(root)}`);
});

test("installed from a git URL, it runs the example", async () => {
  expect(await run(fromGit, "seatrial", example)).toMatch(/^2 passed, 0 failed/m);
  expect(await run(fromGit, "kubectl", ["seatrial", "list", example[1]])).toBe("configures\nscales\n");
});

test("installed from npm's tarball, it runs the example, and serves a typed program", async () => {
  // To install from git, npm has built and packed a clone already.
  await run(join(fromGit, "node_modules/seatrial"), "npm", ["pack", "--ignore-scripts", "--pack-destination", scratch]);
  const fromTarball = await install(
    "from-tarball",
    join(
      scratch,
      readdirSync(scratch).find((name) => name.endsWith(".tgz")),
    ),
  );
  expect(await run(fromTarball, "kubectl", ["seatrial", ...example])).toMatch(/^2 passed, 0 failed/m);
  expect(await run(fromTarball, "seatrial", ["list", "builtin:cluster"])).toContain("rbac");

  mkdirSync(join(fromTarball, "bad/c"), { recursive: true });
  writeFileSync(
    join(fromTarball, "bad/c/0-a.yaml"),
    "{apiVersion: kuttl.dev/v1beta1, kind: TestStep, commands: [{command: 'false'}]}",
  );
  writeFileSync(join(fromTarball, "use.ts"), program);
  const types = ["--typeRoots", join(root, "node_modules/@types"), "--types", "node", "--skipLibCheck"];
  await run(fromTarball, join(root, "node_modules/.bin/tsc"), [
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2023",
    ...types,
    "use.ts",
  ]);
  expect(JSON.parse(await run(fromTarball, process.execPath, ["use.js"]))).toMatchObject({
    good: { passed: true, cases: [{ status: "passed" }, { status: "passed" }] },
    bad: { passed: false, cases: [{ status: "failed", problems: [{ source: { line: 1 } }] }] },
    refusal: expect.stringContaining("missing"),
    names: ["configures", "scales"],
    hasDialogues: "function",
  });
});
