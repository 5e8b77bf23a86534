// test-ids.db.gz is what the release stored for a Ginkgo, a go-junit-report and a pytest report. Never edit it.
import { readFileSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import { test } from "../../support/cli.js";
import { commit, storedRuns } from "../../unit/history/support.js";

const spec = "e2e › e2e suite › Manager serves";

function prepare(project) {
  commit(project, {
    "go.mod": "module example.com/op\n",
    "e2e/e2e_test.go": `package e2e
import . "github.com/onsi/ginkgo/v2"
func TestE2E(t *testing.T) { RunSpecs(t, "e2e suite") }
var _ = Describe("Manager", func() {
  It("runs", func() {})
  It("serves", Label("smoke"), func() {})
})`,
    "cart/cart_test.go": "package cart\nfunc TestAdd(t *testing.T) {}\n",
    "tests/v1.2/test_up.py": "",
  });
  const stored = readFileSync(new URL("release-0.1.0/test-ids.db.gz", import.meta.url));
  writeFileSync(project.path("h.db"), gunzipSync(stored));
}

test("the release's tests are selected under their current ids, with their failures", async ({ project }) => {
  prepare(project);
  const { stdout, stderr } = await project.run("select --history h.db --explain");
  const others = ["e2e › e2e suite › Manager runs", "example.com/op/cart.TestAdd"];
  expect(JSON.parse(stdout).sort()).toEqual([spec, "tests/v1.2/test_up.py", ...others].sort());
  for (const id of [spec, "tests/v1.2/test_up.py"]) expect(stderr).toContain(`${id}: it failed in 1 of 1 run`);
});

test("a new report continues the release's test", async ({ project }) => {
  prepare(project);
  project.write({
    "r.xml": `<testsuites><testsuite name="e2e suite" package="/elsewhere/e2e" timestamp="2026-02-01T00:00:00">
      <properties><property name="SuiteSucceeded"/></properties>
      <testcase name="[It] Manager serves [smoke]" classname="e2e suite" status="failed"/></testsuite>
      <testsuite name="pytest"><testcase classname="tests.v1.2.test_up" name="test_a"><failure/></testcase></testsuite>
      </testsuites>`,
  });
  expect((await project.run("history import r.xml --history h.db")).stdout).toContain("1 run and 0 new tests");
  const failed = [spec, "tests/v1.2/test_up.py"];
  expect(storedRuns(project, "h.db").map((run) => run.failed)).toEqual([expect.arrayContaining(failed), failed]);
});
