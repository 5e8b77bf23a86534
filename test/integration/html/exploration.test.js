// The page of a search, in Chromium.
import { beforeAll, expect } from "vitest";
import { draw, shownIn, test } from "../../unit/html/pages.js";
import { crashBug, finding, rollbackBug, searchEvents, write } from "../../unit/html/searches.js";
import { linesOf } from "../../unit/merge/records.js";

const markup = '</pre></script><img src="x" onerror="console.log(1)">';
const awkward = finding(markup, "arguable", {
  ...{
    notes: [markup],
    rerun: markup,
    differences: [{ object: markup, path: "x".repeat(300), expected: markup, actual: markup }],
  },
  faulty: {
    title: markup,
    steps: [{ name: markup, writes: [write(markup, { code: 422, message: markup, matters: true })] }],
  },
});
const rights = { at: 1, type: "controller-rights", controller: "manager", user: "admin" };
const shard = (index, options) =>
  linesOf(searchEvents({ startsAt: index, shard: { index, of: 2, total: 0 }, ...options }));

let html;
beforeAll(async () => {
  html = await draw(
    shard(1, {
      findings: [finding("known", "bug", { excused: "it is meant" }), awkward, crashBug],
      passed: 150,
      more: [rights],
    }),
    shard(2, {
      findings: [finding("old", "time-travel"), { ...crashBug, trials: ["third"] }, rollbackBug],
      untested: 3,
      summary: { left: 9 },
    }),
  );
});

test("findings come first, in their groups, and what a search lacks is not shown", async ({ open }) => {
  const page = await open(html);
  await shownIn(page, "main h2").toBe("Bugs Time travel Arguable Excused Trials All trials");
  await shownIn(page, ".tally").toBe("2 bugs 1 time travel 1 arguable 1 excused 152 passed 3 not tested 9 left");
  await shownIn(page, ".tabs a").toBe("Summary Trials Timeline");
  await shownIn(page, ".trials").toMatch(
    /^152 passed 7 differed 3 not tested 9 left seed 7 .* 3 not tested: a dry run refused/,
  );
  await shownIn(page, "article >> nth=0").toContain(`expected "15Gi" actual "10Gi" The write that was lost`);
  await shownIn(page, "article >> nth=0 >> .command code").toBe(crashBug.rerun);
});

test("the faulty run stands beside the reference, with the steps that are the same folded", async ({ open }) => {
  const page = await open(html);
  const card = "article >> nth=0";
  await shownIn(page, `${card} >> th:visible`).toBe("With no fault With the fault");
  await shownIn(page, `${card} >> tr.write-fault`).toContain("fault killed after delete StatefulSet hello-server");
  await shownIn(page, `${card} >> tr.write-missing`).toMatch(
    /update PersistentVolumeClaim .* matters .*"10Gi" → "15Gi" missing/,
  );
  await shownIn(page, `${card} >> tr.write-extra`).toMatch(/update Service hello ×3 .* status 409/);
  await shownIn(page, "article >> nth=1 >> tr:is(.write-missing, .write-extra)").toBe("");
});

test("a finding leads to each trial that showed it, in any shard, and the trial shows the finding", async ({
  open,
}) => {
  const page = await open(html);
  await page.getByText("Shown by 3 trials").click();
  await page.locator("article").getByRole("link", { name: "third" }).click();
  await shownIn(page, ".title h2").toBe("third");
  await shownIn(page, "article h3").toBe(crashBug.title);
});

test("text stays text, and a phone in dark mode needs no sideways scrolling", async ({ open }) => {
  const page = await open(html, "", { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
  await shownIn(page, "article >> nth=3 >> h3").toContain(markup);
  const overflowing = await page.evaluate(() => {
    for (const fold of document.querySelectorAll("details")) fold.open = true;
    return [...document.querySelectorAll("main, article, .card, td")]
      .filter((one) => one.scrollWidth > one.clientWidth + 1)
      .map((one) => one.className);
  });
  expect([overflowing, await page.locator("img").count()]).toEqual([[], 0]);
});

test("the findings show with scripts blocked", async ({ open }) => {
  const page = await open(html, "", { javaScriptEnabled: false });
  await shownIn(page, "#plain").toMatch(/^failed: 2 bugs, .* missing update PersistentVolumeClaim .* 9 left; seed 7/);
  await shownIn(page, "#plain").toContain(`rerun: ${markup}`);
});
