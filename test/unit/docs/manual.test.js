import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { commandSections } from "../../../scripts/docs/commands.js";
import { fieldSections } from "../../../scripts/docs/fields.js";
import { generatedFiles } from "../../../scripts/docs/files.js";
import { brokenLinks, linksOf } from "../../../scripts/docs/links.js";
import { page } from "../../../scripts/docs/markdown.js";
import { commands } from "../../../src/cli/commands.ts";
import { duration, fields, ours, text } from "../../../src/formats/common/schema-parts.ts";

const markdownFiles = execFileSync("git", ["ls-files", "--cached", "--others", "--exclude-standard", "-z", "*.md"])
  .toString()
  .split("\0")
  .filter(existsSync);

test.for(Object.keys(generatedFiles))("%s is up to date", (file) => {
  // The formatter lays out the JSON files.
  const read = file.endsWith(".json") ? JSON.parse : String;
  expect(read(readFileSync(file, "utf8")), "run `npm run docs`").toEqual(read(generatedFiles[file]));
});

test("every relative link leads to a file and a heading", () => {
  expect(markdownFiles).toContain("README.md");
  expect(markdownFiles.flatMap(brokenLinks)).toEqual([]);
});

test("the manual's index lists every page", () => {
  const listed = ["docs/README.md", ...linksOf("docs/README.md").map(({ target }) => target)];
  expect(markdownFiles.filter((file) => file.startsWith("docs/") && !listed.includes(file))).toEqual([]);
});

test("a missing file or heading is named with its line, and code is not read for either", () => {
  const folder = mkdtempSync(join(tmpdir(), "seatrial-links-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "b.md"), "# The `--watch` flag\n## Twice\n## Twice\n```sh\n# comment\n```\n");
  const lines = [
    "# Own",
    "[a](b.md#the---watch-flag) [b](b.md#twice-1) [c](#own) [d](https://example.com/x) `a[b](c)`",
    "```\n[e](in-code.md)\n```",
    "[`f`](c.md) ![g](c.png)",
    "[h](b.md#comment) [i](#other)",
    "[j]: b.md#twice-2",
  ];
  writeFileSync(join(folder, "a.md"), lines.join("\n"));
  expect(brokenLinks(join(folder, "a.md")).map((fault) => fault.replace(`${folder}/`, ""))).toEqual([
    "a.md:6: c.md: no such file",
    "a.md:6: c.png: no such file",
    "a.md:7: b.md#comment: no such heading",
    "a.md:7: #other: no such heading",
    "a.md:8: b.md#twice-2: no such heading",
  ]);
});

test("the reference has a row for every flag that the help shows", () => {
  const flags = commands.flatMap(({ groups = {} }) =>
    Object.values(groups).flatMap(({ flags }) => Object.values(flags)),
  );
  const hasRow = ({ spec }) => generatedFiles["docs/reference/cli.md"].includes(`| \`${spec}\` |`);
  expect(flags.filter((flag) => hasRow(flag) === Boolean(flag.hidden))).toEqual([]);
});

test("a new command and its flags are described, and their help stays text", () => {
  const flags = { a: { spec: "--mode <m>", help: "like --other, for a|b in *.yaml or <dir>", choices: ["x", "y"] } };
  const command = { name: "new", description: "do it", groups: { own: { heading: "Options:", flags } }, action() {} };
  expect(page(commandSections([command]))).toContain(
    "| `--mode <m>` | Like `--other`, for a\\|b in \\*.yaml or \\<dir>. One of `x`, `y`. |",
  );
});

test("a new field is described at any depth, and a repeated map once", () => {
  const entry = z.strictObject({ after: duration.describe("When"), do: z.enum(["crash", "lag"]).optional() });
  const schema = fields({ name: text, faults: ours(z.array(entry), "What goes wrong"), last: entry });
  expect(page(fieldSections({ Kind: schema }))).toBe(`## Kind

| Field | Type | Meaning |
| --- | --- | --- |
| \`name\` | text |  |
| \`faults\` † | list of [map](#faults) | What goes wrong. |
| \`last\` | [map](#faults) |  |

### faults

| Field | Type | Meaning |
| --- | --- | --- |
| \`after\` | duration | Required. When. |
| \`do\` | \`crash\`, \`lag\` |  |
`);
});
