import { expect } from "vitest";
import { statusPathsIn } from "../../../src/coverage/commands.ts";
import { test } from "../../support/cli.js";
import { record } from "../../unit/merge/records.js";

function shard(index, set) {
  const values = ["A", "B", "C"].map((value) => ({ value, set: value === set?.value }));
  const spec = [
    { path: "spec.mode", set: true, changed: index === 1, values },
    { path: "spec.a|<b>", set: false },
  ];
  const kind = {
    apiVersion: "example.com/v1",
    kind: "Widget",
    spec,
    status: [{ path: "status.url", asserted: index === 2 }],
  };
  const more = set ? [{ at: 95, type: "coverage", cases: 1, kinds: [kind], controllers: [], gaps: [] }] : [];
  return record({ cases: [`case-${index}`], shard: { index, of: 2, total: 2 }, more });
}

test("the coverage of shards merges, and names stay text in the report", async ({ project }) => {
  project.write({ "1/events.jsonl": shard(1, { value: "A" }), "2/events.jsonl": shard(2, { value: "B" }) });
  const { stdout, code } = await project.run("report 1 2 --report coverage");
  expect(stdout).toContain("coverage of 2 cases");
  expect(stdout).toContain("1/2 spec fields set, 1/1 changed, 2/3 enum values set, 1/1 status fields asserted");
  expect(stdout).not.toMatch(/shard \d of 2 alone|counts as untried/);
  expect(project.read("kuttl-report.coverage.md")).toContain("| `spec.mode` | yes | yes | n/a | `C` |");
  expect(project.read("kuttl-report.coverage.md")).toContain('| "spec.a\\|\\<b\\>" | **no** |');
  expect(code).toBe(0);
});

test("a shard that is missing, or that measured none, is said to be", async ({ project }) => {
  project.write({ "1/events.jsonl": shard(1, { value: "A" }), "2/events.jsonl": shard(2) });
  expect((await project.run("report 1 2")).stdout).toContain("shard 2 of 2 measured no coverage");
  expect((await project.run("report 1")).stdout).toContain("the records are not a whole run");
});

test.for([
  ["kubectl get wd a -o jsonpath='{.status.members[?(@.name==\"a\")].ready}'", ["status.members.ready"]],
  ["kubectl get widgets.example.com/a -o json \\\n | jq -e .status.url", ["status.url"]],
  ["kubectl wait Widget/a --for=condition=Ready", ["status.conditions.type", "status.conditions.status"]],
  ["kubectl get widget a\nkubectl get pod widget-0 -o jsonpath={.status.phase}", []],
  ["# kubectl get widget a -o jsonpath={.status.phase}", []],
])("the status fields in %j", ([text, paths]) => {
  expect(statusPathsIn(text, ["widget", "widgets", "wd"]).map((path) => path.join("."))).toEqual(paths);
});

test("--watch refuses to measure coverage", async ({ project }) => {
  project.write({ "t/a/": "" });
  expect(await project.run("test t --watch --coverage")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("under --watch"),
  });
});
