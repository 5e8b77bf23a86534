// The `explore` field of a TestSuite.

import * as z from "zod";
import { duration, fields, text, texts } from "../formats/common/schema-parts.ts";

const filled = text.regex(/\S/, "it must say something");

export const explore = fields({
  samples: texts.describe("Files or folders of custom resources to start from. Default: `config/samples`"),
  findingsDir: filled.describe("Where findings are saved as cases. Default: `seatrial-findings` in `artifactsDir`"),
  patience: duration.describe(
    "How long a difference must last. Make it longer than the operator's requeue period. Default: 35s",
  ),
  exceptions: z
    .array(
      z.strictObject({
        finding: filled.describe("The finding's id. `*` stands for any text"),
        reason: filled.describe("Why the finding does not count"),
      }),
    )
    .describe("Known findings, which are shown and do not fail the run"),
});
