// The page of a run with a controller, in Chromium.
import { beforeAll, expect } from "vitest";
import { draw, shownIn, test } from "../../unit/html/pages.js";
import { interval, killedAt, output, record, request } from "../../unit/merge/records.js";

const markup = '<img src="x" onerror="console.log(1)">';
const cause = `manager is forbidden to update deployments.apps\n  add this rule:\n    verbs: [update] ${markup}`;
const namespace = "ns-broken";
const of = { controller: "manager", group: "apps", resource: "deployments" };
const field = (path, after) => ({ path, before: "(absent)", after });
const finding = (message, more) => ({ message, from: 4000, to: 4100, cases: [0, 1], ...more });
const rule = { verbs: ["list", "watch"], apiGroups: ["apps"], resources: ["deployments"], role: "ClusterRole m" };

const run = {
  cases: [
    { name: "healthy", from: 1000, to: 8000 },
    { name: "broken", from: 1000, to: 9000, problems: [{ message: "no" }], explanation: { cause, sections: [] } },
  ],
  more: [
    { at: 100, type: "controller-rights", controller: "manager", user: "system:serviceaccount:a:b", rules: [rule] },
    { at: 200, type: "watch-started", ...of, selector: "app=web" },
    { at: 200, type: "permission-used", ...of, verb: "watch" },
    output(300, "INFO starting"),
    ...Array.from({ length: 120 }, (_, n) =>
      output(2000 + n, `INFO ns-${n % 2 ? "healthy" : "broken"}/web round ${n}`),
    ),
    request(3000, { namespace, code: 403, message: 'cannot update resource "deployments"', count: 12 }),
    output(3010, `ERROR the cache is cold ${markup}`, ...[1, 2, 3, 4].map((n) => `\tframe-${n}`)),
    request(3500, { namespace, name: "api", changes: [], ignored: [field("status.port", "80")], notes: ["unknown"] }),
    { at: 5000, type: "cause-found", case: 1, cause },
    ...Array.from({ length: 60 }, (_, n) =>
      interval("objects", `Pod ${namespace}/web-${n}`, 6000 + n, 6000 + n, {
        locator: { namespace },
        changes: [..."abcde"].map((name) => field(`spec.${name}`, `"image-${n}-${name}"`)),
      }),
    ),
    interval("nodes", "node-1", 0, 9000),
    {
      ...{ at: 9500, type: "monitor-result", monitor: "leaks", name: "none", heading: "a leak", status: "failed" },
      findings: [
        finding("ClusterRole x is left: it names the namespace ns-broken"),
        finding("Pod y restarted", { locator: { namespace: "ns-healthy" } }),
        finding("Pod z restarted", { locator: { namespace }, excused: "it is meant to" }),
      ],
    },
  ],
};

let html;
beforeAll(async () => {
  html = await draw(record(run));
});

const scrolled = (page) => page.locator("main").evaluate((main) => Math.round(main.scrollTop));
const link = (page, name) => page.getByRole("link", { name, exact: typeof name === "string" });

test("the summary has the whole cause, the case's own findings, and the controller's rights", async ({ open }) => {
  const page = await open(html);
  expect(await page.locator(".cause code").innerText()).toBe(`add this rule:\n  verbs: [update] ${markup}`);
  await shownIn(page, "article header").toBe("✕ broken in step 0-create, after 8 s 1 finding On the timeline");
  for (const fold of ["Watches 1 resource", "Was granted 1 rule"]) await page.getByText(fold).click();
  await shownIn(page, "section:has(table)").toMatch(
    /Ran as system:serviceaccount:a:b 122 log entries 1 error 1 write 1 changed nothing 12 requests refused .*deployments.apps with app=web .*lacked 1 .*watch, update \(forbidden\) .*list, watch ClusterRole m/,
  );
  await link(page, "On the timeline").click();
  await shownIn(page, ".panel").toMatch(
    /Steps failed broken step 0-create Cause manager is forbidden.*the cache is cold.*Requests meanwhile/,
  );
  await shownIn(page, ".chips").toBe(
    "Cases 1 Causes 1 Findings 2 Steps 1 Controllers 0 Log 61 Requests 2 Nodes 0 Objects 60",
  );
  await page.evaluate(() => location.assign("#timeline?finding=2"));
  await shownIn(page, ".panel").toMatch(/leaks: a leak Pod z restarted Excused: it is meant to/);
  expect(await page.locator("img").count()).toBe(0);
});

test("a case, the log and the timeline lead to one another", async ({ open }) => {
  const page = await open(html, "#cases?case=1");
  await shownIn(page, ".activity").toMatch(
    /refused, Forbidden \(12 times\) cannot update.*Warning: unknown Sent, and not stored: status.port: 80 The controllers' log .*step 0-create 0:02.000 INFO ns-broken\/web round 0 0:02.002 .*Left out: 60 about other cases/,
  );
  await page.getByPlaceholder("Search requests").fill("image-41-c");
  await shownIn(page, ".activity").toMatch(/What changed 0:06.041 Pod web-41 .* spec.c: "image-41-c" All 5 fields$/);
  await page.getByPlaceholder("Search requests").fill("cold");
  await shownIn(page, ".activity mark").toBe("cold");
  await link(page, "0:03.010").click();
  await shownIn(page, ".panel").toMatch(
    /Log error manager ERROR the cache is cold .*frame-4 .*Cases that were running/,
  );
  await link(page, "In the log").click();
  await shownIn(page, ".linked").toContain("0:03.010 ERROR the cache is cold");
  expect(await scrolled(page)).toBeGreaterThan(1000);
  await page.getByRole("searchbox").fill("round 11 -broken -113");
  await shownIn(page, "[role=status]").toBe("5 of 122 entries");
  await link(page, "healthy").first().click();
  await shownIn(page, ".activity").toMatch(/round 1 .*round 3 /);
  await page.evaluate(() => location.assign("#log?level=error"));
  await shownIn(page, ".log").toMatch(/^0:03.010 ERROR the cache is cold .* 4 more lines$/);
  expect(await page.locator("img").count()).toBe(0);
});

test("what is folded is in the document, where the browser's find looks", async ({ open }) => {
  const page = await open(html, "#cases?case=1");
  await page.locator(".activity").waitFor();
  const text = await page.locator("main").textContent();
  for (const folded of ["frame-4", "round 118", "image-59-e"]) expect(text).toContain(folded);
});

test("Back, a reload and the tabs keep the place, and a reload keeps the theme", async ({ open }) => {
  const page = await open(html, "#cases?case=1");
  await page.locator(".happenings").getByText("Show more (35)").click();
  const row = page.locator(".happening", { hasText: "web-50" });
  await row.getByText("5 fields").click();
  const y = await scrolled(page);
  expect(y).toBeGreaterThan(2000);
  await row.getByRole("link").click();
  await shownIn(page, ".panel").toContain('spec.a: "image-50-a"');
  const isBack = async () => {
    await shownIn(page, ".particulars details[open]").toContain("image-50-e");
    await expect.poll(() => scrolled(page)).toBe(y);
  };
  await page.goBack();
  await isBack();
  await link(page, "Timeline").click();
  await shownIn(page, ".panel").toContain("image-50-a");
  await link(page, "Log").click();
  await shownIn(page, "[role=status]").toMatch(/^61 of 122 entries/);
  await page.keyboard.press("2");
  await isBack();
  await page.keyboard.press("t");
  await page.reload();
  await isBack();
  expect(await page.locator("html").getAttribute("data-theme")).toBe("dark");

  await page.keyboard.press("1");
  await page.getByRole("searchbox").fill("healthy");
  await expect.poll(() => page.url()).toContain("q=healthy");
  await page.reload();
  await shownIn(page, "section:has(input) .item").toMatch(/^✓healthy 7 s$/);
});

test("a long log comes in pages, is searched whole, and keeps its place", async ({ open }) => {
  const more = Array.from({ length: 12_000 }, (_, n) => output(n, `line-${n}. ${"wide ".repeat(n % 60)}`));
  const page = await open(await draw(record({ more })), "#log");
  await shownIn(page, "[role=status]").toMatch(/^12,000 entries Showing 1 to 10,000\. The browser's find sees only/);
  await page.getByRole("button", { name: "Later" }).first().click();
  await page.locator('[data-line="11500"]').evaluate((row) => row.scrollIntoView());
  const top = () => new URLSearchParams(page.url().split("?")[1]).get("top");
  await expect.poll(() => Number(top())).toBeGreaterThan(11_400);
  const line = page.locator(`[data-line="${top()}"]`);
  await page.reload();
  await expect.poll(async () => (await line.boundingBox()).y).toBeLessThan(250);
  expect((await line.boundingBox()).y).toBeGreaterThan(100);
  await page.getByRole("searchbox").fill("line-7.");
  await shownIn(page, ".log").toMatch(/^0:00.007 line-7\.( wide){7} $/);
});

test("on a phone the banner is low, and a selection's values are in sight", async ({ open }) => {
  const page = await open(html, "#log", { viewport: { width: 360, height: 720 } });
  expect((await page.locator(".banner").boundingBox()).height).toBeLessThan(80);
  for (const [key, selector] of [
    ["4", ".entry.error"],
    ["1", "section:has(table)"],
    ["2", ".activity"],
  ]) {
    await page.keyboard.press(key);
    await page.locator(selector).waitFor();
    expect(await page.locator("main").evaluate((main) => main.scrollWidth)).toBe(360);
  }
  await page.locator(".happening a", { hasText: "web-12" }).click();
  const { y, height } = await page.locator(".panel .values").boundingBox();
  expect(y + height).toBeLessThan(720);
});

test("a retried case shows the attempt that failed, and the others on request", async ({ open }) => {
  const more = [
    { at: 100, type: "case-started", case: 0, namespace: "first-attempt" },
    { at: 100, type: "step-started", case: 0, role: "step", name: "0-create", assertions: 0 },
    output(150, "first-attempt/web is slow"),
    { at: 200, type: "step-finished", case: 0, problems: [{ message: "too slow" }] },
    output(550, "ns-shaky/web is quick"),
  ];
  const page = await open(
    await draw(record({ cases: [{ name: "shaky", from: 500, to: 600, status: "flaky" }], more })),
    "#cases",
  );
  await shownIn(page, ".activity .log").toMatch(/step 0-create 0:00.150 first-attempt\/web is slow$/);
  await page.getByLabel("Attempt").selectOption("All attempts");
  await shownIn(page, ".activity .log").toMatch(/is slow.*is quick/);
  await link(page, "On the timeline").click();
  await shownIn(page, ".panel").toContain("too slow");
  await shownIn(page, ".chips").toBe("Cases 1 Steps 1 Log 1");
});

test("an interrupted case names the step that was cut short, with the cause found so far", async ({ open }) => {
  const more = [
    { at: 50, type: "cause-found", case: 0, cause: "it was refused" },
    { at: 7010, type: "step-started", case: 0, role: "cleanup", name: "cleanup", assertions: 0 },
  ];
  const page = await open(await draw(record({ cases: [{ name: "cut", to: 7800, status: "interrupted" }], more })));
  await shownIn(page, "article").toMatch(/cut in step 0-create, after 7 s On the timeline Cause it was refused/);
});

test("shards keep their controllers apart, and a killed one keeps its findings", async ({ open }) => {
  const shard = (index, name, ...more) => ({
    ...{ shard: { index, of: 2, total: 2 }, cases: [name] },
    more: [output(20, `ERROR only in shard ${index}`), ...more],
  });
  const judged = { at: 95, type: "monitor-result", monitor: "restarts", name: "none", status: "failed" };
  const found = interval("findings", "restarts", 40, 40, { message: "y crashed", excused: "known" });
  const merged = await draw(
    record(shard(1, "one", { ...judged, findings: [{ message: "x crashed", from: 30, to: 30, cases: [0] }] })),
    killedAt("step-finished", shard(2, "two", found)),
  );
  expect(merged).toContain("NOTE  monitor restarts: found before the record ends\n  y crashed; excused: known");
  const page = await open(merged);
  await shownIn(page, "main").toMatch(
    /x crashed .*y crashed Excused: known .*manager \(shard 1 of 2\) .*manager \(shard 2 of 2\)/,
  );
  await link(page, "two").first().click();
  await shownIn(page, ".activity .error").toBe("0:00.020 manager (shard 2 of 2) ERROR only in shard 2");
});

test("without scripts, a run that a monitor failed says so", async ({ open }) => {
  const findings = [{ message: "x crashed", from: 30, to: 30, cases: [0] }];
  const result = { at: 95, type: "monitor-result", monitor: "restarts", name: "none", heading: "a crash", findings };
  const failed = record({ cases: ["a"], status: "failed", more: [{ ...result, status: "failed", enforced: true }] });
  const page = await open(await draw(failed), "", { javaScriptEnabled: false });
  await shownIn(page, "body").toMatch(
    /^failed: 1 case; 1 check of the monitors failed FAIL monitor restarts: a crash x crashed/,
  );
});

test("coverage shows what was left untried, and the least rights", async ({ open }) => {
  const spec = [
    {
      path: "spec.tier",
      set: true,
      changed: false,
      values: [
        { value: "a", set: true },
        { value: "b", set: false },
      ],
    },
  ];
  const kinds = [{ apiVersion: "x/v1", kind: "Cache", spec, status: [{ path: "status.ready", asserted: false }] }];
  const pods = { group: "", resource: "pods" };
  const granted = [{ ...pods, verbs: ["get", "delete"], unused: ["delete"], role: "ClusterRole m" }];
  const controllers = [{ controller: "manager", granted, needed: [{ ...pods, verbs: ["get"] }] }];
  const coverage = { at: 95, type: "coverage", cases: 1, kinds, controllers, gaps: ["one gap"] };
  const page = await open(await draw(record({ cases: ["a"], more: [coverage] })), "#summary?open=0.1.2.3");
  await shownIn(page, "section:has(table)").toMatch(
    /^Coverage of 1 case One gap Cache \(x\/v1\) 1\/1 spec fields set.* spec.tier never set to b yes no n\/a .*status.ready no Rights of manager 1\/2 .* pods delete ClusterRole m .*kind: ClusterRole .*\+kubebuilder:rbac:.*verbs=get$/,
  );
});
