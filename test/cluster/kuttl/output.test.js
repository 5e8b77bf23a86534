// What a failing run prints is the main product, so any change to it must be seen.
import { briefly } from "../../support/cases.js";
import { configMap, script, test, testAssert, testStep, testSuite } from "../../support/cli.js";

const steady = (text) =>
  text
    .replace(/\d+(\.\d+)? m?s\b/g, "TIME")
    .replace(/(kuttl|chainsaw)-([a-z-]+)-\w{6}\b/g, "$1-$2-xxxxxx")
    .replace(/127\.0\.0\.1:\d+/g, "SERVER")
    .replace(/ID is \S+/g, "ID is ID")
    .replace(/runs\/\S+/g, "runs/RUN")
    .replace(/^seatrial \S+/m, "seatrial VERSION");
const map = configMap("a", { mode: "fast" });
const chainsawTest = { apiVersion: "chainsaw.kyverno.io/v1alpha1", kind: "Test", metadata: { name: "tree" } };
const tree = { assert: { timeout: "1s", resource: configMap("a", { "(length(mode) > `4`)": true }) } };

const runs = {
  kuttl: [
    "test t --skip-delete --parallel 1 --order given",
    {
      "kuttl-test.yaml": testSuite({ commands: [{ script: "echo setting up" }] }),
      "t/command/0-a.yaml": script("echo about to fail; exit 3"),
      "t/differs/0-a.yaml": map,
      "t/differs/0-assert.yaml": [briefly(), configMap("a", { mode: "slow" })],
      "t/empty/": "",
      "t/good/0-a.yaml": [testStep({ timeout: 1 }), map],
      "t/refused/0-assert.yaml": testAssert({ comands: [] }),
    },
  ],
  chainsaw: [
    "test t --skip-delete",
    {
      "t/tree/chainsaw-test.yaml": {
        ...chainsawTest,
        spec: { steps: [{ try: [{ apply: { resource: map } }, tree] }] },
      },
    },
  ],
  setup: [
    "test t",
    { "kuttl-test.yaml": testSuite({ commands: [{ script: "echo no luck; exit 1" }] }), "t/a/0-a.yaml": map },
  ],
  assert: ["assert a.yaml --timeout 1 -n kube-public", { "a.yaml": configMap("never") }],
  rego: ["run a.yaml --check-timeout 5s", { "a.yaml": 'error contains "it is wrong" if true\n' }],
  monitor: ["monitor -- sh -c false", {}],
};

test.concurrent.for(Object.keys(runs))("the output of a failing run: %s", async (name, { project, expect }) => {
  const [command, files] = runs[name];
  const words = command.split(" ");
  if (name !== "assert") words.splice(1, 0, "--monitors=off");
  const { code, stdout, stderr } = await project.write(files).run(words, { cluster: "bare" });
  const text = `exit code ${code}\n--- stdout\n${stdout}--- stderr\n${stderr}`.replace(
    /\d\d:\d\d:\d\d(\.\d+)?/g,
    "CLOCK",
  );
  await expect(steady(text)).toMatchFileSnapshot(`snapshots/${name}.txt`);
});
