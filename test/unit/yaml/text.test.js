import { mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readYamlFile } from "../../../src/languages/yaml/read.ts";
import { decodeText, maxTextBytes, readText } from "../../../src/util/text.ts";
import { refusal } from "./support.js";

const folder = mkdtempSync(join(tmpdir(), "seatrial-text-"));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

function saveOversized() {
  const file = save("large", "");
  truncateSync(file, maxTextBytes + 1);
  return file;
}

test("UTF-8 is read without its byte order mark", () => {
  const file = save("marked.yaml", "\uFEFFa: é\uFFFD\n");
  expect(readText(file)).toBe("a: é\uFFFD\n");
  expect(readYamlFile(file)[0].sourceOf(["a"])).toEqual({ file, line: 1 });
});

test("a device that ends is read", () => {
  expect(readText("/dev/null")).toBe("");
});

test.each([
  ["a missing file", () => join(folder, "missing"), /no such file/],
  ["a directory", () => folder, /is a directory/],
  ["UTF-16", () => save("wide", Buffer.from("\uFEFFa: 1", "utf16le")), /UTF-16/],
  ["UTF-16 with no mark", () => save("bare", Buffer.from("a: 1", "utf16le")), /UTF-16/],
  ["a binary file", () => save("binary", Buffer.from([0x1f, 0x8b, 8, 0])), /binary/],
  ["a large file", saveOversized, /64 MiB/],
  ["a device that never ends", () => "/dev/zero", /64 MiB/],
])("%s is refused", (_name, make, message) => {
  const file = make();
  expect(refusal(() => readText(file))).toEqual({ file, message: expect.stringMatching(message) });
});

test("another encoding is refused at its line", () => {
  expect(refusal(() => decodeText(Buffer.from("a: 1\nb: café", "latin1"), "remote"))).toEqual({
    file: "remote",
    line: 2,
    message: expect.stringMatching(/not valid UTF-8/),
  });
});
