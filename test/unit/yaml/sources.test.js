import { expect, test } from "vitest";
import { parseYaml } from "../../../src/languages/yaml/read.ts";
import { refusal } from "./support.js";

const text = `first: 1
---
# note

base: &base
  image: app
args: [
"a"#note
, b
]
items:
- name: one
  <<: *base
- |
  - text
-
-
- *base
---

{"kind": "Pod",
 "spec": {"ports": [
   80]}}
---
{"on": {"one": "line"}}
`;

test.each([
  [1, [], 5],
  [1, ["base", "image"], 6],
  [1, ["args", 1], 9],
  [1, ["items"], 11],
  [1, ["items", 0, "name"], 12],
  [1, ["items", 0, "image"], 6],
  [1, ["items", 1], 14],
  [1, ["items", 2], 16],
  [1, ["items", 3], 17],
  [1, ["items", 4], 18],
  [1, ["items", 4, "image"], 6],
  [1, ["items", 4, "missing", "image"], 18],
  [1, ["items", 9], 11],
  [1, ["items", "length"], 11],
  [2, [], 21],
  [2, ["spec"], 22],
  [2, ["spec", "ports", 0], 23],
  [3, ["on", "one"], 25],
])("document %i has %j on line %i", (index, path, line) => {
  expect(parseYaml(text, "case.yaml")[index].sourceOf(path)).toEqual({ file: "case.yaml", line });
});

test("sourceLine maps places and errors", () => {
  const options = { sourceLine: (line) => line * 10 };
  expect(parseYaml("---\nb: 1\na: 2", "case.yaml", options)[0].sourceOf(["a"]).line).toBe(30);
  expect(refusal(() => parseYaml("---\na: 1\na: 2", "case.yaml", options))).toMatchObject({
    line: 30,
    message: expect.stringContaining("line 20"),
  });
  expect(refusal(() => parseYaml("a:\n\tb: 1", "case.yaml", options)).line).toBe(20);
});
