// format-1 holds what the first release wrote. It must never be edited to follow the code: a new format gets a new folder.
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { exportHistory } from "../../../src/history/export.ts";
import { readExchange } from "../../../src/history/import/exchange.ts";
import { batchOfRun } from "../../../src/history/import/record.ts";
import { readHistory } from "../../../src/history/read.ts";
import { addToHistory } from "../../../src/history/write.ts";
import { mergeRecords } from "../../../src/record/merge.ts";
import { reportFormats } from "../../../src/report/files.ts";
import { test } from "../../support/cli.js";

const sample = (name) => fileURLToPath(new URL(`../../unit/stored/format-1/${name}`, import.meta.url));
const record = readFileSync(sample("record/events.jsonl"), "utf8");

test("a record in format 1 opens whole", async () => {
  const { state, events } = await mergeRecords([sample("record")]);
  const read = [];
  for await (const event of events()) read.push(event);
  expect(read).toHaveLength(record.trim().split("\n").length);
  expect(read.find(({ objects }) => objects).objects[0].metadata.generation).toBe(9007199254740993n);
  expect(state).toMatchObject({ name: "shop", status: "failed", isSimulated: true });
  expect(read.filter(({ type }) => type === "warning")).toHaveLength(1);
  expect(batchOfRun(state, {}, "/").runs[0].results).toEqual([
    { test: "tests/scale", outcome: "flaky", durationMs: 200 },
    { test: "tests/upgrade", outcome: "failed", durationMs: 1100 },
  ]);
});

test("a record in format 1 is drawn in every report", async ({ project }) => {
  const { code, output } = await project.run(["report", sample("record"), "--report", reportFormats.join(",")]);
  expect(code, output).toBe(0);
  expect(readdirSync(project.directory)).toHaveLength(reportFormats.length);
  const facts = ["00-assert.yaml", "status.readyReplicas", "cannot pull its image", "restarted 3 times"];
  for (const fact of facts) expect(output).toContain(fact);
  for (const fact of [...facts, "no route to host", "needs a GPU"])
    expect(project.read("kuttl-report.xml")).toContain(fact);
  expect(project.read("kuttl-report.intervals.json")).toContain("scaled down");
});

test("a later release's events and fields are passed over", async ({ project }) => {
  const later = record
    .replace("\n", '\n{"at":1767607200001,"type":"tide","case":"all"}\n')
    .replaceAll('"at"', '"depth":[1],"at"');
  project.write({ "events.jsonl": later });
  expect((await mergeRecords([project.directory])).state.withStatus("failed")).toHaveLength(1);
});

test.for([
  ['"problems":[]}\n{"at":1767607200400', '"problem":[]}\n{"at":1767607200400', 15, "problems"],
  ['"status":"flaky"', '"status":"flaki"', 17, "status"],
  ['"at":1767607201900', '"at":1e18', 28, "at"],
  ['"lines":["Failed to pull web:2"]', '"lines":[2]', 21, "explanation.sections[0].lines[0]"],
])("a record with a damaged field is refused at its line: %#", async ([good, bad, line, field], { project }) => {
  project.write({ "events.jsonl": record.replace(good, bad) });
  await expect(mergeRecords([project.directory])).rejects.toMatchObject({
    message: `this record is damaged: ${field} is missing or wrong`,
    source: { line },
  });
});

test("an exchange folder in format 1 comes back from the store as it was", ({ project }) => {
  addToHistory(project.path("h.db"), [readExchange(sample("exchange"), expect.fail)]);
  exportHistory(readHistory(project.path("h.db")), project.path("out"));
  const contents = (folder) =>
    readdirSync(folder).map((name) => [
      name,
      JSON.parse(`[${readFileSync(join(folder, name), "utf8").trim().replaceAll("\n", ",")}]`),
    ]);
  expect(contents(project.path("out"))).toEqual(contents(sample("exchange")));
});

test("an exchange folder in a later format is refused", ({ project }) => {
  cpSync(sample("exchange"), project.directory, { recursive: true });
  project.write({ "format.json": { format: 2 } });
  expect(() => readExchange(project.directory)).toThrow("in format 2, and this seatrial reads up to format 1; upgrade");
});
