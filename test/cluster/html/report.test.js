import { expect } from "vitest";
import { configMap, script, testAssert } from "../../support/cli.js";
import { shownIn, test } from "../../unit/html/pages.js";

test("a real run writes its page and its intervals, without its secrets", async ({ project, open }) => {
  const secret = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "db" },
    stringData: { password: "hunter2-hunter2" },
  };
  project.write({
    "tests/good/00-create.yaml": [configMap("a", { colour: "red" }), script("echo said by a passing case")],
    // The timeline places a change at the time that its event arrives, which must be within the case.
    "tests/good/01-linger.yaml": script(
      'until grep -qs "ConfigMap $NAMESPACE/a" ../../.seatrial/runs/*/*; do sleep 0.2; done',
    ),
    "tests/bad/00-create.yaml": [secret, configMap("a", { colour: "red" }), script("echo hunter2-hunter2")],
    "tests/bad/00-assert.yaml": [testAssert({ timeout: 1 }), configMap("a", { colour: "blue" })],
  });
  const { code, output } = await project.run("test tests --report html,intervals --skip-delete", { cluster: "bare" });
  expect(code, output).toBe(1);
  const [html, intervals] = ["html", "intervals.json"].map((ending) => project.read(`kuttl-report.${ending}`));
  expect(html + intervals).not.toMatch(new RegExp(`hunter2|${btoa("hunter2-hunter2")}`));
  const verdicts = JSON.parse(intervals).items.flatMap(({ message }) => message.annotations.status ?? []);
  expect(verdicts.sort()).toEqual(["Failed", "Passed"]);

  const page = await open(html);
  await shownIn(page, "article").toMatch(/bad in step 0-create.*data.colour .*expected "blue" actual "red"/);
  await page.getByRole("link", { name: "good" }).last().click();
  await shownIn(page, ".log").toContain("said by a passing case");
  await page.getByRole("link", { name: "On the timeline" }).click();
  await shownIn(page, ".panel").toMatch(/Cases passed good/);
  await page.keyboard.press("2");
  await shownIn(page, ".activity").toMatch(/ConfigMap a created by seatrial.* data.colour: "red"/);
});
