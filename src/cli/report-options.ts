import { type ReportFormat, type ReportOptions, reportFormats } from "../report/files.ts";
import type { Source, Warn } from "../util/errors.ts";
import { UserError } from "../util/errors.ts";
import { didYouMean } from "../util/spelling.ts";
import type { ReportFlags } from "./flags.ts";

/** What a config file may say about reports. */
export interface ReportConfig {
  fields: { reportFormat?: string; reportName?: string; reportGranularity?: string; artifactsDir?: string };
  at(field: string): Source | undefined;
}

export function reportOptions(flags: ReportFlags, warn: Warn, config?: ReportConfig): ReportOptions {
  const granularity = flags.reportGranularity ?? (config?.fields.reportGranularity || "step");
  if (granularity !== "step" && granularity !== "test") {
    warn(
      `reportGranularity must be step or test, so "${granularity}" is read as step`,
      config?.at("reportGranularity"),
    );
  }
  const names = (flags.report ?? config?.fields.reportFormat ?? "").toLowerCase().split(",");
  const formats = names.flatMap((spelt): ReportFormat | [] => {
    const name = spelt.trim();
    const format = reportFormats.find((known) => known === name);
    if (format || name === "") return format ?? [];
    const hint = didYouMean(name, reportFormats) || `; the formats are ${reportFormats.join(", ")}`;
    // kuttl takes `nil` for none.
    if (name === "nil") return [];
    throw new UserError(
      `there is no report format "${name}"${hint}`,
      flags.report === undefined ? config?.at("reportFormat") : undefined,
    );
  });
  return {
    formats: [...new Set(formats)],
    directory: (flags.artifactsDir ?? config?.fields.artifactsDir) || ".",
    name: (flags.reportName ?? config?.fields.reportName) || "kuttl-report",
    granularity: granularity === "test" ? "test" : "step",
  };
}
