import fc from "fast-check";
import { expect } from "vitest";
import { ControllerLog } from "../../../src/operator/log.ts";
import { now } from "../../../src/util/clock.ts";
import { test } from "../../support/cli.js";

const context = { hideSecrets: (text) => text.replaceAll("hunter2", "***"), warn: expect.unreachable };

test("however the output is cut into pieces, lines stay whole and masked", ({ project }) => {
  const text = "a hunter2 b\r\n\nlast hunter2";
  const property = fc.property(fc.array(fc.nat(text.length)), (cuts) => {
    const log = new ControllerLog(project.path("op.log"), context);
    const ends = [0, ...cuts.sort((a, b) => a - b), text.length];
    for (const [i, end] of ends.slice(1).entries()) log.write(text.slice(ends[i], end), "stdout");
    expect(project.read("op.log")).toBe("a *** b\n\n");
    log.close();
    expect(project.read("op.log")).toBe("a *** b\n\nlast ***\n");
    expect(log.since(0).lines).toEqual(["a *** b", "", "last ***"]);
    expect(log.since(now() + 1).lines).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a full log keeps its start and its end, and counts what is between", ({ project }) => {
  const log = new ControllerLog(project.path("op.log"), context, 4);
  for (let i = 0; i < 5000; i++) log.write(`${i}\n`, "stderr");
  log.close();
  const lines = project.read("op.log").trimEnd().split("\n");
  expect(lines.slice(0, 4)).toEqual(["0", "1", "[3998 lines left out]", "4000"]);
  expect([lines.length, lines.at(-1)]).toEqual([1003, "4999"]);
});

test("it says when the lines that it gives are not all", ({ project }) => {
  const log = new ControllerLog(project.path("op.log"), context, 4);
  log.write(`panic\n${"fine\n".repeat(5000)}`, "stdout");
  expect(log.since(0)).toEqual({ lines: Array(1000).fill("fine"), isWhole: false });
  expect(log.since(0, Infinity)).toEqual({ lines: ["panic", ...Array(5000).fill("fine")], isWhole: true });
  for (let i = 0; i < 40; i++) log.write(`${"x".repeat(2 ** 20)}\n`, "stdout");
  expect(log.since(0, Infinity).isWhole).toBe(false);
  const later = now();
  log.write("last\n", "stdout");
  expect(log.since(later, Infinity)).toEqual({ lines: ["last"], isWhole: true });
  log.close();
});

test("a file that cannot be written earns one warning, and the lines are still known", ({ project }) => {
  const warnings = [];
  const file = project.write({ taken: "" }).path("taken/op.log");
  const log = new ControllerLog(file, { ...context, warn: (text) => warnings.push(text) });
  log.write("a\n", "stdout");
  log.close();
  expect(warnings).toEqual([expect.stringContaining(`cannot write ${file}`)]);
  expect(log.since(0).lines).toEqual(["a"]);
});
