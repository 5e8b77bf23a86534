import type { Source, Warn } from "../data/errors.ts";
import { didYouMean } from "../data/spelling.ts";
import { type ReportFormat, type ReportOptions, reportFormats } from "../report/files.ts";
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
    // As in kuttl: a flag that it does not know means no report, and such a field means JSON.
    const fromFlag = flags.report !== undefined;
    const hint = didYouMean(name, reportFormats) || `; the formats are ${reportFormats.join(", ")}`;
    const effect = fromFlag ? "it is not written" : "JSON is written";
    warn(`there is no report format "${name}", so ${effect}${hint}`, fromFlag ? undefined : config?.at("reportFormat"));
    return fromFlag ? [] : "json";
  });
  return {
    formats: [...new Set(formats)],
    directory: (flags.artifactsDir ?? config?.fields.artifactsDir) || ".",
    name: (flags.reportName ?? config?.fields.reportName) || "kuttl-report",
    granularity: granularity === "test" ? "test" : "step",
  };
}
