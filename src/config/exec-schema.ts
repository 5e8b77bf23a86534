// An entry of the `exec` field.

import { fields, text, whole } from "../formats/common/schema-parts.ts";

const exitCodeError = "an exit code is from 0 to 255";

export const execAnswer = fields({
  command: text.describe(
    "Required. A regular expression, in Go's syntax, to find in the command's words joined by spaces.",
  ),
  pod: text.describe("The pod's name, in which `*` stands for any text. Default: any."),
  container: text.describe("The container's name, in which `*` stands for any text. Default: any."),
  stdout: text.describe("What the command prints. Default: nothing."),
  stderr: text.describe("What it prints on standard error. Default: nothing."),
  exitCode: whole.min(0, exitCodeError).max(255, exitCodeError).describe("What it exits with. Default: 0."),
});
