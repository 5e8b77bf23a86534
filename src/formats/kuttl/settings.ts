import type { JsonMap } from "../../data/json.ts";
import type { Locate } from "../../data/positions.ts";
import type { AttachmentLoaders } from "../../plan/attachments.ts";
import type { SuiteFields } from "./schema.ts";

/** What a suite's cases are compiled with. */
export interface Settings {
  fields: SuiteFields;
  /** Whether the TestSuite is of seatrial/v1. */
  isExtended?: boolean;
  /** Returns undefined for a field that did not come from the file. */
  at: Locate;
  passWithNoTests?: boolean;
  /** The cases run on a bare control plane. */
  unit?: boolean;
  attachments?: AttachmentLoaders;
  /** The names of the run's controllers. */
  controllers?: string[];
  runLabels: Map<string, string>;
  templateVars: JsonMap;
}
