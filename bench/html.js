// How long a large record takes to draw and to open, and how smoothly its timeline pans.
// Then the same for a long log. Prints a Markdown table.
// Usage: node bench/html.js [INTERVALS]
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { launch } from "../test/unit/html/browser.js";
import { interval, output, record, request } from "../test/unit/merge/records.js";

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

/** As much of a controller's log as a record keeps, in zap's lines, and a request for every fourth line. */
function talkativeRecord() {
  const cases = Array.from({ length: caseCount }, (_, n) => ({
    name: `case-${n}`,
    from: n * 1000,
    to: (n + 4) * 1000,
  }));
  const more = [];
  for (let [n, bytes] = [0, 0]; bytes < 16 * 2 ** 20; n++) {
    const [at, namespace] = [n * 2, `ns-case-${Math.floor(n / 500)}`];
    const fields = { controller: "cache", namespace, name: "web", reconcileID: randomUUID(), child: `web-${n % 7}` };
    const line = `2026-01-05T10:00:00Z\t${n % 997 === 0 ? "ERROR" : "INFO"}\twrote a child\t${JSON.stringify(fields)}`;
    const changes = [{ path: `data.key${n % 11}`, before: `${n - 1}`, after: `${n}` }];
    more.push(output(at, line), ...(n % 4 === 0 ? [request(at, { namespace, changes })] : []));
    bytes += line.length + 1;
  }
  return record({ cases, more });
}

const quantile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor((numbers.length - 1) * share)];
const ms = (number) => `${number.toFixed(number < 100 ? 1 : 0)} ms`;
const row = (what, figure) => console.log(`| ${what} | ${figure} |`);

/** From the start of the navigation to the frame after the view's first. */
async function open(browser, url, selector = ".stage canvas[width]") {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  await page.goto(url);
  const took = await page.evaluate(async (selector) => {
    while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now();
  }, selector);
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
  const file = join(folder, "kuttl-report.html");
  const draw = (what, events) => {
    writeFileSync(join(folder, "events.jsonl"), events);
    const start = performance.now();
    execFileSync(process.execPath, [bin, "report", ".", "--report", "html"], { cwd: folder });
    row(what, `${ms(performance.now() - start)}, ${(statSync(file).size / 1e6).toFixed(1)} MB`);
  };
  console.log(`| ${total.toLocaleString("en")} intervals | |\n| --- | --- |`);
  draw("`seatrial report --report html`", largeRecord());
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
  draw("The same command for 16 MiB of a controller's log", talkativeRecord());
  const { page, took, cpu, cpuSoFar } = await open(browser, `${pathToFileURL(file)}#log`, ".entry");
  row("Opening that log, and the page's CPU time in that", `${ms(took)}, ${ms(cpu)}`);
  await page.getByRole("searchbox").fill("error web-3");
  await page.getByRole("status").getByText(" of ").waitFor();
  row("The page's CPU time in a search of it", ms((await cpuSoFar()) - cpu));
  row("Load average", loadavg()[0].toFixed(1));
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
