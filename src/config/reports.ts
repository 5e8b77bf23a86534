import { type ReportFormat, type ReportOptions, reportFormats } from "../report/files.ts";
import type { Warn } from "../util/errors.ts";
import { UserError } from "../util/errors.ts";
import { didYouMean } from "../util/spelling.ts";
import type { ReportOverrides } from "./overrides.ts";
import type { MergedSuite } from "./test-suite.ts";

export function reportOptions(overrides: ReportOverrides, warn: Warn, config?: MergedSuite): ReportOptions {
  const granularity = overrides.granularity ?? (config?.fields.reportGranularity || "step");
  if (granularity !== "step" && granularity !== "test") {
    warn(
      `reportGranularity must be step or test, so "${granularity}" is read as step`,
      config?.at("reportGranularity"),
    );
  }
  const names = (overrides.formats ?? config?.fields.reportFormat ?? "").toLowerCase().split(",");
  const formats = names.flatMap((spelt): ReportFormat | [] => {
    const name = spelt.trim();
    const format = reportFormats.find((known) => known === name);
    if (format || name === "") return format ?? [];
    const hint = didYouMean(name, reportFormats) || `; the formats are ${reportFormats.join(", ")}`;
    // kuttl takes `nil` for none.
    if (name === "nil") return [];
    throw new UserError(
      `there is no report format "${name}"${hint}`,
      overrides.formats === undefined ? config?.at("reportFormat") : undefined,
    );
  });
  return {
    formats: [...new Set(formats)],
    directory: (overrides.artifactsDir ?? config?.fields.artifactsDir) || ".",
    name: (overrides.name ?? config?.fields.reportName) || "kuttl-report",
    granularity: granularity === "test" ? "test" : "step",
  };
}
