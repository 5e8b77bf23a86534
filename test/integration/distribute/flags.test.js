// What needs no cluster: refusals, and the manifests as text.
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { describe, expect } from "vitest";
import { unpackBundle } from "../../../src/distribute/bundle.ts";
import { readPodConfig } from "../../../src/distribute/pod-config.ts";
import { parseYaml } from "../../../src/languages/yaml/read.ts";
import { configMap, test, testSuite } from "../../support/cli.js";

const suite = { "t/a/00-x.yaml": configMap("a") };
const documentsOf = ({ stdout }) => parseYaml(stdout, "manifest").map(({ value }) => value);

describe.concurrent("is refused", () => {
  test.for([
    ["test t --shard 0/3", /counts from 1/],
    ["test t --shard 4/3", /i\/n/],
    ["test t --shard 1/2 --watch", /cannot be used with/],
    ["test t --shards 3", /--shards needs --in-cluster; to run one shard here, pass --shard i\/n/],
    ["test t --in-cluster --shard 1/2", /pass --shards N/],
    ["test t --in-cluster --local", /cannot take --local/],
    ["test t --in-cluster --service-account a", /needs --job-namespace/],
    ["manifest job t --shards 0", /from 1 to 1000/],
    ["manifest job t --env NO_SUCH_VARIABLE", /no such variable/],
    ["manifest job t --include absent", /absent.*no such file/s],
    ["manifest job t --test zzz", /no case matches/],
    ["manifest sonobuoy t --name Big_Name", /lower-case/],
  ])("%s", async ([line, message], { project }) => {
    expect(await project.write(suite).run(line)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  });
});

test("a Job gets the suite's flags and not this machine's, and secrets only through a Secret", async ({ project }) => {
  project.write({ ...suite, "kuttl-test.yaml": testSuite({ testDirs: [project.path("t")], startKIND: true }) });
  const line =
    "manifest job --shards=3 --name on --skip-delete=false --context mine --test ^a$ --template-var password=hunter22 --env A=1";
  const result = await project.run(line);
  const objects = Object.fromEntries(documentsOf(result).map((object) => [object.kind, object]));
  expect(Object.keys(objects).join(" ")).toBe(
    "Namespace ServiceAccount ClusterRoleBinding Role RoleBinding Secret ConfigMap Job",
  );
  expect(objects.Job).toMatchObject({
    metadata: { name: "on" },
    spec: { completionMode: "Indexed", completions: 3, parallelism: 3 },
  });
  expect(result.output).not.toContain("hunter22");
  const bundle = Buffer.from(Object.values(objects.ConfigMap.binaryData)[0], "base64");
  expect(unpackBundle(bundle, project.path("pod")).config).toBeUndefined();
  const { A, SEATRIAL_POD_CONFIG } = objects.Secret.data;
  expect(atob(A)).toBe("1");
  expect(atob(SEATRIAL_POD_CONFIG)).not.toMatch(/mine|project-/);
  expect(readPodConfig(atob(SEATRIAL_POD_CONFIG))).toMatchObject({
    cluster: { type: "existing" },
    sources: [{ test: "^a$", fields: { testDirs: ["t"], delete: "all", templateVars: { password: "hunter22" } } }],
  });
});

test("a suite in the image is sent arguments, since only the pod can read its config", async ({ project }) => {
  const line = "manifest job e2e --suite-in-image /suite --context mine --report xml --test ^a$";
  const job = documentsOf(await project.run(line)).at(-1);
  expect(job.spec.template.spec.containers[0].args.slice(0, 4)).toEqual(["e2e", "--test", "^a$$", "--local=false"]);
  const secret = await project.run(`${line} --set password=hunter22`);
  expect(secret.output).not.toContain("hunter22");
  expect(atob(documentsOf(secret).find(({ kind }) => kind === "Secret").data.SEATRIAL_POD_SECRET_WORDS)).toContain(
    "hunter22",
  );
});

test("a pod refuses the config of a later release, whose checks it might not make", () => {
  expect(() => readPodConfig('{"format": 1000}')).toThrow("build the image again");
});

test("with an existing account, nothing outside its namespace is made", async ({ project }) => {
  const objects = documentsOf(
    await project.write(suite).run("manifest job t --job-namespace mine --service-account tester"),
  );
  expect(objects.map(({ kind, metadata }) => `${metadata.namespace}/${kind}`)).toEqual([
    "mine/Role",
    "mine/RoleBinding",
    "mine/ConfigMap",
    "mine/Job",
  ]);
});

test("a suite too big for a plugin is refused, and the way out works", async ({ project }) => {
  project.write({ ...suite, "t/a/blob": randomBytes(700_000).toString("base64") });
  expect(await project.run("manifest sonobuoy t")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/too big.*--suite-in-image/s),
  });
  const result = await project.run("manifest sonobuoy t --image mine:1 --suite-in-image /suite");
  expect(result.stdout.length).toBeLessThan(2000);
  expect(documentsOf(result)[0].spec.env).toContainEqual({ name: "SEATRIAL_POD_DIRECTORY", value: "/suite" });
});

test("of a Chainsaw project, its tests and the files that they name are sent", async ({ project }) => {
  const spec = { steps: [{ try: [{ apply: { file: "../../common/map.yaml" } }] }] };
  project.write({
    "e2e/a/chainsaw-test.yaml": {
      apiVersion: "chainsaw.kyverno.io/v1alpha1",
      kind: "Test",
      metadata: { name: "a" },
      spec,
    },
    "common/map.yaml": configMap("a"),
    "unrelated.txt": "",
  });
  const result = await project.run(`manifest sonobuoy ${project.path("e2e")}`);
  expect(result).toMatchObject({ code: 0, stderr: "" });
  const [plugin] = documentsOf(result);
  const { directory, config } = unpackBundle(
    Buffer.from(Object.values(plugin["config-map"])[0], "base64"),
    project.path("pod"),
  );
  expect(readPodConfig(config).sources[0].division.chainsawDirs).toEqual(["e2e"]);
  const files = readdirSync(directory, { recursive: true }).filter((name) => name.includes("."));
  expect(files.sort()).toEqual(["common/map.yaml", "e2e/a/chainsaw-test.yaml"]);
});
