import fs, { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { RecordWriter } from "../../../src/record/write.ts";

const log = (text) => ({ at: 1, type: "log", kind: "output", text });
const hide = (event) => ({ ...event, text: event.text.replace("hunter22", "***") });

function recordOf(text) {
  const record = new RecordWriter(mkdtempSync(join(tmpdir(), "record-")));
  onTestFinished(() => {
    record.close();
    rmSync(record.directory, { recursive: true });
  });
  record.write(log(text));
  return { record, path: join(record.directory, "events.jsonl") };
}

function onFullDisk(work) {
  const spy = vi.spyOn(fs, "writeFileSync").mockImplementation(() => {
    throw new Error("no space left on device");
  });
  syncBuiltinESMExports();
  try {
    work();
  } finally {
    spy.mockRestore();
    syncBuiltinESMExports();
  }
}

test("a record that holds a secret and cannot be masked is deleted", () => {
  const { record } = recordOf("hunter22");
  expect(() => onFullDisk(() => record.mask(hide))).toThrow("is deleted: cannot mask it: no space");
  expect([readdirSync(record.directory), record.isWhole]).toEqual([[], false]);
});

test("a record with nothing to mask outlives a failed masking", () => {
  const { record, path } = recordOf("hello");
  onFullDisk(() => record.mask(hide));
  expect([existsSync(path), record.isWhole]).toEqual([true, true]);
});

test("a record that was cut short is still masked", () => {
  const { record, path } = recordOf("hunter22");
  expect(() => onFullDisk(() => record.write(log("more")))).toThrow("cannot write the run's record");
  record.mask(hide);
  expect([JSON.parse(readFileSync(path, "utf8")), record.isWhole]).toEqual([log("***"), false]);
});
