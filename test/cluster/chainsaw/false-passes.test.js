// Each case that fails here passes under Chainsaw without making its check.
import { expect } from "vitest";
import { describeCases, fails, passes } from "../../support/cases.js";
import { configMap, test, v1 } from "../../support/cli.js";
import { apply, assert, bind, document, patient, sh, soon, steps, trying, withSpec } from "./support.js";

const map = configMap("a", { mode: "fast" });
const isRefused = { "($error != null)": true };
const failing = document("Test", { steps: [{ try: [sh("exit 3")] }] });
const deleting = (ref, more) => ({ delete: { ref: { apiVersion: "v1", kind: "ConfigMap", ...ref }, ...more } });

describeCases(
  "Chainsaw's",
  {
    "test file with an underscore runs": fails({ "chainsaw_test.YML": failing }, "status 3"),
    "test file with a typo is refused": fails({ "chainsaw-tests.yaml": failing }, "rename it chainsaw-test.yaml"),
    "second test file is refused": fails({ ...trying(sh("true")), "chainsaw-test.yml": failing }, "move its Test into"),
    "error without a kind is refused": fails(
      trying({ error: { resource: { metadata: { name: "a" } } } }),
      "looks at no object",
    ),
    "error with a field that the kind lacks is refused": fails(
      trying({ error: { resource: { ...configMap("a"), dta: { a: "b" } } } }),
      'did you mean "data"',
    ),
    "error with expressions passes": passes(
      trying(apply(map), {
        error: { resource: { ...configMap("a"), data: { "(length(@))": 2, mode: "(to_upper('x'))" } } },
      }),
    ),
    "expect that matches no object fails": fails(
      trying(apply(map, { expect: [{ match: { kind: "Configmap" }, check: isRefused }] })),
      "never judged",
    ),
    "expect that matches one object of a file passes": passes({
      ...trying({ apply: { file: "two.yaml", expect: [{ match: { metadata: { name: "Bad" } }, check: isRefused }] } }),
      "two.yaml": [configMap("Bad"), map],
    }),
    "expect that overlooks a refusal fails": fails(
      trying({ create: { resource: configMap("Bad"), expect: [{ check: { kind: "ConfigMap" } }] } }),
      "the server refused",
    ),
    "expect of a refusal to delete what is absent fails": fails(
      trying(deleting({ name: "a" }, { expect: [{ check: isRefused }] })),
      "does not exist",
    ),
    "check that holds of a failed command's silence fails": fails(
      trying(sh("exit 1", { check: { "(contains($stdout, 'bad'))": false } })),
      "the command failed",
    ),
    "check that finds a failed command's message passes": passes(
      trying(sh("echo denied >&2; exit 1", { check: { "(contains($stderr, 'denied'))": true } })),
    ),
    "~ over no items fails": fails(
      trying(apply(map), assert({ ...configMap("a"), "~.(values(data)[?@ == 'x'])": "y" }, soon)),
      "has no item to check",
    ),
    "command with a pipe is refused": fails(
      trying({ command: { entrypoint: "echo", args: ["a", "|", "grep", "b"] } }),
      "make it a script",
    ),
    "delete whose name comes out blank is refused": fails(
      withSpec({ bindings: bind({ name: "" }), steps: [{ try: [deleting({ name: "($name)" })] }] }),
      "the name is empty",
    ),
    "delete of a file with a misspelt name is refused": fails(
      {
        ...trying({ delete: { file: "a.yaml" } }),
        "a.yaml": { apiVersion: "v1", kind: "ConfigMap", metdata: { name: "a" } },
      },
      "would delete every ConfigMap",
    ),
    "delete of a whole kind runs": passes(trying(apply(map), deleting({}), { error: { resource: configMap("a") } })),
    "assert of the applied file, beside its unused check, is refused": fails(
      {
        ...steps({ try: [{ apply: { file: "a.yaml" } }, { assert: { file: "a.yaml" } }] }),
        "a.yaml": map,
        "a-assert.yaml": configMap("a", { mode: "slow" }),
      },
      "nothing uses a-assert.yaml",
    ),
  },
  { args: patient },
);

test("a Chainsaw config leaves seatrial.yaml in force", async ({ project }) => {
  project.write({
    "seatrial.yaml": v1.testSuite({ commands: [{ script: "touch started" }] }),
    "settings.yaml": document("Configuration", {}, { name: "a" }, "v1alpha2"),
    "t/one/chainsaw-test.yaml": document("Test", { steps: [{ try: [sh("test -e ../../started")] }] }),
  });
  const result = await project.run("test --config settings.yaml --test-dir t --skip-delete", { cluster: "bare" });
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining("1 passed") });
});
