import { beforeAll, expect } from "vitest";
import { draw, shownIn, test } from "../../unit/html/pages.js";
import { interval, killedAt, record } from "../../unit/merge/records.js";

const path = ["status", "replicas"];
const problem = {
  message: "Website shop does not match",
  source: { file: "00-assert.yaml", line: 1 },
  differences: [{ path, line: 6, expected: "2", actual: "0", hint: "is it scaled down?" }],
  history: [
    {
      path,
      values: [
        { afterMs: 5, value: "1" },
        { afterMs: 700, value: "0", manager: "autoscaler" },
      ],
    },
  ],
  notes: ["a note"],
  output: "what it printed",
};
const explanation = { cause: "the image is missing", sections: [{ title: "held up by", lines: ["Pod web-1"] }] };
const step = (id, name, from, to, end) => [
  { at: from, type: "step-started", case: id, role: "step", name, assertions: 0 },
  { at: to, type: "step-finished", case: id, problems: [], ...end },
];
const write = (at, after) =>
  interval("objects", "Website shop", at, at, {
    locator: { namespace: "ns-broken" },
    changes: [{ path: "spec.replicas", before: "1", after, manager: "autoscaler" }],
  });
const monitor = (name, status, more) => ({
  at: 9500,
  type: "monitor-result",
  monitor: "pods",
  name,
  status,
  findings: [],
  ...more,
});

const run = {
  cases: [
    { name: "fine", from: 500, to: 2000 },
    { name: "broken", from: 3000, to: 9000, problems: [problem], explanation },
    { name: "shaky", from: 2500, to: 2900, status: "flaky" },
  ],
  more: [
    { at: 1, type: "cluster-simulated" },
    { at: 2, type: "warning", case: 1, message: "this field is ignored", source: { file: "00-x.yaml", line: 3 } },
    { at: 3, type: "log", kind: "action", text: "created the CRDs" },
    { at: 400, type: "case-started", case: 2, namespace: "first-try" },
    ...step(2, "0-create", 400, 450, { problems: [{ message: "failed the first time" }] }),
    ...step(0, "1-upgrade", 2000, 2000, { skipped: "no older version" }),
    { at: 3100, type: "log", case: 1, kind: "output", text: "hello from a command" },
    { at: 8000, type: "log", case: 1, kind: "event", text: "Warning Failed Pod web-1: no image" },
    {
      at: 8000,
      type: "final-state",
      case: 1,
      objects: [{ kind: "Website", metadata: { name: "shop" }, spec: { replicas: 7 } }],
    },
    write(4000, "5"),
    write(6000, "7"),
    interval("pods", "web-0", 600, 1900, { locator: { namespace: "ns-fine" } }),
    interval("disruption", "api", 5000, 7000, { level: "error", message: "connection refused" }),
    interval("my own lane", "thing", 100, 200),
    monitor("no restarts", "failed", { findings: [{ message: "web-1 restarted", from: 4500, to: 4600, cases: [1] }] }),
    monitor("mine: collection", "failed", { reason: "it hung" }),
    monitor("no node trouble", "skipped", { reason: "may not list nodes" }),
  ],
};

let html;
beforeAll(async () => {
  html = await draw(record(run));
});

const parameter = (page, name) => new URLSearchParams(new URL(page.url()).hash.split("?")[1]).get(name);

test("the summary has failures first, and leads to all that a case recorded", async ({ open }) => {
  const page = await open(html);
  await shownIn(page, ".banner").toMatch(/^Failed suite 1 failed 1 flaky 1 passed 1 finding .* nodes were simulated/);
  await shownIn(page, "main h2").toBe(
    "Failures Findings Monitors that failed to run Flaky Warnings Where the time went All cases Monitors The suite's log",
  );
  await shownIn(page, "article.failed").toMatch(
    /Cause the image is missing .*status.replicas 00-assert.yaml:6 expected 2 actual 0 hint is it scaled down\? \+5 ms 1 \+700 ms 0 by autoscaler a note what it printed .*--test broken/,
  );
  await shownIn(page, "article.flaky").toMatch(/passed at attempt 2 .*failed the first time/);
  await shownIn(page, ".columns").toMatch(/Slowest steps broken step 0-create 6 s fine/);
  await page.getByText("2 failed, 1 skipped").click();
  await page.getByText("Set-up, commands").click();
  await shownIn(page, "main").toMatch(/it hung.*no node trouble may not list nodes.*created the CRDs/);

  await page.locator(".finding").getByRole("link", { name: "broken" }).click();
  await page.locator("summary", { hasText: "Website shop" }).click();
  await shownIn(page, ".cases .page").toMatch(
    /the image is missing.*held up by Pod web-1.*web-1 restarted.*this field is ignored.*hello from a command.*0:08.000 Pod web-1 Failed: no image.*spec.replicas: 1 → 5.*spec: replicas: 7/,
  );
  await page.keyboard.press("j");
  await shownIn(page, ".cases .page").toMatch(/shaky.*Attempt 1 of 2.*failed the first time.*Attempt 2 of 2/);
  await page.keyboard.press("j");
  await shownIn(page, ".cases .page").toContain("step 1-upgrade skipped: no older version");
  await shownIn(page, ".cases .page").not.toContain("web-1 restarted");
});

/** The point of the canvas at a time on a line, in a view from 0 to 9 s of a window 1200 pixels wide. */
async function pointAt(page, time, line) {
  const { x, y, width } = await page.locator(".stage canvas").boundingBox();
  const left = Math.round(width / 4);
  return [x + left + (time / 9000) * (width - left - 12), y + 26 + 22 * line + 11];
}

const colourAt = (page, [x, y]) =>
  page.locator(".stage canvas").evaluate(
    (canvas, [x, y]) => {
      const { left, top } = canvas.getBoundingClientRect();
      return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data].join();
    },
    [x, y],
  );

test("a click shows what changed, and the address brings the same view back", async ({ open }) => {
  const page = await open(html, "#timeline?from=0&to=9000&q=spec.replicas");
  await page.locator(".stage canvas[width]").waitFor();
  await page.mouse.click(...(await pointAt(page, 6000, 1)));
  await shownIn(page, ".panel").toMatch(/Website shop .*spec.replicas by autoscaler − 1 \+ 7 0:06.000 .*Case .*broken/);
  await expect.poll(() => parameter(page, "select")).not.toBeNull();
  await page.reload();
  await shownIn(page, ".panel").toContain("+ 7");
  expect(await page.getByRole("searchbox").inputValue()).toBe("spec.replicas");
  await page.keyboard.press("ArrowLeft");
  await shownIn(page, ".panel").toContain("+ 5");
  await page.mouse.click(...(await pointAt(page, 1000, 1)));
  await expect.poll(() => page.locator(".panel").isVisible()).toBe(false);
});

test("an outage is drawn where it happened, in the theme's colour, and follows a drag and the wheel", async ({
  open,
}) => {
  const page = await open(html, "#timeline?from=0&to=9000&q=refused", { colorScheme: "dark" });
  await page.locator(".stage canvas[width]").waitFor();
  const [inside, outside] = [await pointAt(page, 6900, 1), await pointAt(page, 7100, 1)];
  await expect.poll(() => colourAt(page, inside)).toBe("255,123,128,255");
  expect(await colourAt(page, outside)).toBe("0,0,0,0");
  await page.keyboard.press("t");
  await expect.poll(() => colourAt(page, inside)).toBe("208,48,59,255");

  const shown = () => ["from", "to"].map((name) => Math.round(parameter(page, name) / 100) / 10);
  const drag = async (from, to) => {
    await page.mouse.move(...(await pointAt(page, from, 3)));
    await page.mouse.down();
    await page.mouse.move(...(await pointAt(page, to, 3)));
    await page.mouse.up();
  };
  await page.keyboard.down("Shift");
  await drag(2000, 5000);
  await page.keyboard.up("Shift");
  await expect.poll(shown).toEqual([2, 5]);
  await drag(6000, 3000);
  await expect.poll(shown).toEqual([3, 6]);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await expect.poll(shown).toEqual([3.3, 5.3]);
});

test("the timeline filters by words, level, case and lane", async ({ open }) => {
  const page = await open(html, "#timeline");
  const counts = (text) => shownIn(page, ".chips").toBe(text);
  await counts("Start-up 1 Cases 4 Findings 1 Disruption 1 Steps 5 Pods 1 Objects 2 Events 1 My own lane 1");
  await page.getByRole("searchbox").fill("SHOP -4000");
  await counts("Start-up 0 Cases 0 Findings 0 Disruption 0 Steps 0 Pods 0 Objects 1 Events 0 My own lane 0");
  await page.getByRole("searchbox").fill("");
  await page.getByLabel("Case", { exact: true }).selectOption("broken");
  await counts("Start-up 0 Cases 1 Findings 1 Disruption 1 Steps 1 Pods 0 Objects 2 Events 1 My own lane 0");
  await page.getByRole("button", { name: "Only problems" }).click();
  await counts("Start-up 0 Cases 1 Findings 1 Disruption 1 Steps 1 Pods 0 Objects 0 Events 1 My own lane 0");
  for (const name of ["Cases", "Findings", "Disruption", "Steps", "Events"])
    await page.getByRole("button", { name }).click();
  await shownIn(page, ".empty:visible").toBe("Nothing matches the filter.");
});

test("the keyboard alone gets around", async ({ open }) => {
  const page = await open(html);
  const press = async (keys, text) => {
    for (const key of keys) await page.keyboard.press(key);
    await shownIn(page, ".panel:visible, dialog[open], [aria-current=page]").toMatch(text);
  };
  await press(["3"], /^Timeline$/);
  await press(
    ["p", "p"],
    /connection refused.*Cases that were running .*broken.*What changed meanwhile.*spec.replicas: 1 → 7/,
  );
  await press(["ArrowUp"], /web-1 restarted/);
  await press(["ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown"], /Steps failed broken .*image is missing/);
  await press(["n"], /web-1 restarted/);
  await press(["Enter"], /web-1 restarted/);
  await expect.poll(() => [parameter(page, "from"), parameter(page, "to")]).toEqual(["4490", "4610"]);
  await press(["0", "Escape", "?"], /^Timeline Keys/);
  await press(["Escape", "/", "1"], /^Timeline$/);
  await press(["Enter", "1"], /^Summary$/);
  await page.locator(".finding").getByRole("link", { name: "0:04.500" }).press("Enter");
  await press([], /Findings.*web-1 restarted/);
});

test("no view is wider than a phone, and a wrong address does no harm", async ({ open }) => {
  const page = await open(html, "#nothing", { viewport: { width: 360, height: 700 } });
  const views = {
    "#summary": ".columns",
    "#cases?case=1": ".explained",
    "#cases?case=9": ".page > p",
    "#timeline?from=x&to=-5&select=1e9&case=%": ".stage",
  };
  for (const [hash, selector] of Object.entries(views)) {
    await page.evaluate((hash) => location.assign(hash), hash);
    await page.locator(selector).waitFor();
    expect(
      await page.evaluate(() => [document.body, document.querySelector("main")].map((one) => one.scrollWidth)),
    ).toEqual([360, 360]);
  }
});

test("a record that was cut short is drawn, and marked as incomplete", async ({ open }) => {
  const page = await open(await draw(killedAt("final-state", run)));
  await shownIn(page, ".banner").toMatch(/^Incomplete .*1 interrupted.*its run did not finish/);
  await shownIn(page, "article.interrupted").toContain("broken in step 0-create");
  await page.keyboard.press("3");
  await shownIn(page, ".chips").toContain("Objects 2");
});

test("a large record is compressed, and only the lines in view are drawn", async ({ open }) => {
  const more = Array.from({ length: 20_000 }, (_, n) => interval("pods", `pöd-${n}`, n, n + 50));
  const large = await draw(record({ more }));
  expect(large.length).toBeLessThan(600_000);
  const page = await open(large, "#timeline?select=19999");
  await shownIn(page, ".panel").toContain("pöd-19999 at 19999");
  const { scrolled, height } = await page
    .locator(".stage")
    .evaluate((stage) => ({ scrolled: stage.scrollTop, height: stage.querySelector("canvas").height }));
  expect(scrolled).toBeGreaterThan(400_000);
  expect(height).toBeLessThan(800);
});

test("text from the cluster stays text", async ({ open }) => {
  const text = `</script></title></pre><!--<script><img src="x" onerror="console.log(1)"> $& &amp;`;
  const given = `\x1b[31m${text}\u202e`;
  const differences = [{ path: [given], expected: given, actual: given }];
  const changes = [{ path: given, before: given, after: given, manager: given }];
  const page = await open(
    await draw(
      record({
        name: given,
        cases: [
          { name: given, problems: [{ message: given, differences }], explanation: { cause: given, sections: [] } },
        ],
        more: [interval(given, given, 20, 30, { message: given, locator: { [given]: given }, changes })],
      }),
    ),
  );
  expect(await page.title()).toBe(`${text}\uFFFD: failed`);
  await shownIn(page, ".cause .text").toBe(`${text}\uFFFD`);
  await page.evaluate(() => location.assign("#timeline?select=2"));
  await shownIn(page, ".change .good code").toBe(`${text}\uFFFD`);
  expect(await page.locator("img, script").count()).toBe(0);
});

test("the policy allows no other script and no request, and without scripts the failures still show", async ({
  browser,
  open,
}) => {
  const page = await open(html, "", { javaScriptEnabled: false });
  await shownIn(page, "body").toMatch(
    /^failed: 3 cases, 1 failed, 1 flaky .*FAIL broken in step 0-create, after 6 s cause: the image is missing 00-assert.yaml:1: .* expected 2 actual 0 .*FLAKY shaky .*WARN monitor pods: .* web-1 restarted/,
  );
  const altered = await browser.newPage();
  await altered.setContent(html.replace("</body>", "<script>document.title = 'ran'</script></body>"));
  expect(await altered.title()).toBe("suite: failed");
  await expect(altered.evaluate(() => fetch("data:,x"))).rejects.toThrow("Failed to fetch");
});
