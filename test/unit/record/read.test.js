import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readRecord } from "../../../src/record/read.ts";
import { RunState } from "../../../src/record/run-state.ts";
import { RecordWriter } from "../../../src/record/write.ts";
import { scratch } from "../../support/processes.js";

const started = { at: 1, type: "run-started", format: 1, id: "x", version: "0.1.0", name: "" };
const logged = { at: 2, type: "log", kind: "output", text: "a\nb\u2028c" };
const [first, second] = [started, logged].map((event) => JSON.stringify(event));

async function read(path) {
  const events = [];
  for await (const event of readRecord(path)) events.push(event);
  return events;
}

function fileOf(text) {
  const file = join(scratch(), "events.jsonl");
  writeFileSync(file, text);
  return file;
}

test("each event can be read as soon as it is written", async () => {
  const writer = new RecordWriter(join(scratch(), "new"));
  for (const event of [started, logged]) writer.write(event);
  expect(await read(writer.directory)).toEqual([started, logged]);
  writer.close();
});

test.for([
  ["a last line that was cut short", `${first}\n${second}\n{"at":3,"ty`],
  ["CRLF, a BOM and blank lines", `\uFEFF${first}\r\n\r\n${second}\r\n`],
])("%s is tolerated", async ([, text]) => {
  expect(await read(fileOf(text))).toEqual([started, logged]);
});

test.for([
  ["", "is empty"],
  [`${second}\n`, "not the record of a seatrial run"],
  [`${first}\n{\n${second}\n`, "not an event"],
  [JSON.stringify({ ...started, format: 999 }), "upgrade seatrial"],
])("refusal %#", async ([text, message]) => {
  await expect(read(fileOf(text))).rejects.toThrow(message);
});

test("a run's state keeps the end of a case's log, however short its entries", () => {
  const state = new RunState();
  state.apply({ at: 1, type: "cases-found", cases: [{ id: 0 }] });
  for (let i = 0; i < 6000; i++) state.apply({ ...logged, case: 0, text: String(i) });
  const { log, droppedLogEntries } = state.cases.get(0);
  expect([log.length, log[0].text, droppedLogEntries]).toEqual([5000, "1000", 1000]);
});
