// release-0.1.0 holds a real run's record and history, and what that release itself made of them. Never edit it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import { mergeRecords } from "../../../src/record/merge.ts";
import { test } from "../../support/cli.js";

const sample = (name) => fileURLToPath(new URL(`release-0.1.0/${name}`, import.meta.url));
const read = (path) => readFileSync(path, "utf8");
const parseLines = (text) => JSON.parse(`[${text.trim().replaceAll("\n", ",")}]`);

test("the release's record gives every event, and the report that the release drew", async ({ project }) => {
  const events = [];
  for await (const event of (await mergeRecords([sample("record")])).events()) events.push(event);
  expect(events).toEqual(parseLines(read(sample("record/events.jsonl"))));
  const { stdout } = await project.run(["report", sample("record"), "--report", "json"]);
  expect(stdout).toContain("1 passed, 1 failed, 1 flaky, 1 skipped");
  expect(JSON.parse(project.read("kuttl-report.json"))).toEqual(JSON.parse(read(sample("kuttl-report.json"))));
});

test("the release's history is exported as the release did, and knows its run again", async ({ project }) => {
  writeFileSync(project.path("h.db"), gunzipSync(readFileSync(sample("history.db.gz"))));
  await project.run("history export out --history h.db");
  const contents = (folder) => readdirSync(folder).map((name) => [name, parseLines(read(`${folder}/${name}`))]);
  expect(contents(project.path("out"))).toEqual(contents(sample("exchange")));
  const again = await project.run(["history", "import", sample("record"), "--history", "h.db"]);
  expect(again.stdout).toContain("added 0 runs");
});
