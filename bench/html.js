// How long a large record takes to draw and to open, and how smoothly its timeline pans. Prints a Markdown table.
// Usage: node bench/html.js [INTERVALS]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { launch } from "../test/unit/html/browser.js";
import { interval, record } from "../test/unit/merge/records.js";

const total = Number(process.argv[2] ?? 100_000);
const bin = resolve(process.env.SEATRIAL_TEST_BIN ?? "dist/seatrial.js");
const [caseCount, runMs, rounds, frames] = [200, 3_600_000, 5, 240];

/** An hour's run. Half the intervals are writes that change three fields, and no two messages are alike. */
function largeRecord() {
  const caseMs = runMs / caseCount;
  const cases = Array.from({ length: caseCount }, (_, n) => ({
    name: `case-${n}`,
    from: n * caseMs,
    to: (n + 4) * caseMs,
  }));
  const more = Array.from({ length: total }, (_, n) => {
    const from = (n * runMs) / total;
    const namespace = `ns-case-${Math.floor(from / caseMs)}`;
    const fields = { level: n % 997 === 0 ? "error" : "info", locator: { namespace, name: `web-${n % 5}` } };
    if (n % 4 === 1) return interval("pods", `${namespace}/web-${n % 5}`, from, from + 600, fields);
    if (n % 4 === 3) return interval("events", `${namespace}/web`, from, from, fields);
    const changes = ["spec.replicas", "status.observedGeneration", "status.conditions[0].message"].map((path) => ({
      ...{ path, manager: "operator" },
      ...{ before: `"value ${n - 2}"`, after: `"value ${n}"` },
    }));
    return interval("objects", `Website ${namespace}/web-${n % 5}`, from, from, { ...fields, changes });
  });
  return record({ cases, more });
}

const quantile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor((numbers.length - 1) * share)];
const ms = (number) => `${number.toFixed(number < 100 ? 1 : 0)} ms`;
const row = (what, figure) => console.log(`| ${what} | ${figure} |`);

/** From the start of the navigation to the frame after the timeline's first. */
async function open(browser, url) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  await page.goto(url);
  const took = await page.evaluate(async () => {
    while (!document.querySelector(".stage canvas[width]")) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now();
  });
  const cpuSoFar = async () =>
    1000 * (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ProcessTime").value;
  return { page, took, cpu: await cpuSoFar(), cpuSoFar };
}

/** Pans in every frame, and gives the times between the frames. */
function pan(page) {
  return page.evaluate(async (frames) => {
    const canvas = document.querySelector(".stage canvas");
    const times = [];
    for (let n = 0; n <= frames; n++) {
      canvas.dispatchEvent(new WheelEvent("wheel", { deltaX: n % 20 < 10 ? 4 : -4, cancelable: true }));
      await new Promise(requestAnimationFrame);
      times.push(performance.now());
    }
    return times.slice(1).map((time, n) => time - times[n]);
  }, frames);
}

const folder = mkdtempSync(join(tmpdir(), "html-bench-"));
const browser = await launch();
try {
  writeFileSync(join(folder, "events.jsonl"), largeRecord());
  const file = join(folder, "kuttl-report.html");
  const start = performance.now();
  execFileSync(process.execPath, [bin, "report", ".", "--report", "html"], { cwd: folder });
  console.log(`| ${total.toLocaleString("en")} intervals | |\n| --- | --- |`);
  row(
    "`seatrial report --report html`",
    `${ms(performance.now() - start)}, ${(statSync(file).size / 1e6).toFixed(1)} MB`,
  );
  const url = `${pathToFileURL(file)}#timeline`;
  const [opening, working] = [[], []];
  for (let n = 0; n < rounds; n++) {
    const { page, took, cpu } = await open(browser, url);
    opening.push(took);
    working.push(cpu);
    await page.close();
  }
  row(
    `Opening the timeline, median and worst of ${rounds}`,
    `${ms(quantile(opening, 0.5))}, ${ms(quantile(opening, 1))}`,
  );
  row("The page's CPU time in that, median", ms(quantile(working, 0.5)));
  const views = {
    "a minute of it": "from=0&to=60000",
    "nearly all intervals at once, in folded lanes": "from=100000&to=3500000&fold=cases,steps,pods,objects,events",
  };
  for (const [name, query] of Object.entries(views)) {
    const { page, cpu, cpuSoFar } = await open(browser, `${url}?${query}`);
    const gaps = await pan(page);
    row(
      `A frame while panning ${name}: median, 95th percentile`,
      `${ms(quantile(gaps, 0.5))}, ${ms(quantile(gaps, 0.95))}`,
    );
    row("The page's CPU time in such a frame, mean", ms(((await cpuSoFar()) - cpu) / frames));
    await page.close();
  }
  row("Load average", loadavg()[0].toFixed(1));
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
