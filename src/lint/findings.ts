// What `lint` finds.

import { FoldedWarnings } from "../report/folded-warnings.ts";
import { located } from "../report/problems.ts";
import type { Screen } from "../report/screen.ts";
import { formatSource, type Source, type Warn } from "../util/errors.ts";

interface Finding extends Partial<Source> {
  severity: "error" | "warning";
  message: string;
}

export class Findings {
  readonly #distinct = new Map<string, Finding>();

  readonly #folded = new FoldedWarnings();

  readonly warn: Warn = (message, source, options) =>
    options?.folded ? this.#folded.add(message, source) : this.add("warning", message, source);

  add(severity: Finding["severity"], message: string, source?: Source): void {
    this.#distinct.set(`${source ? formatSource(source) : ""} ${message}`, { severity, ...source, message });
  }

  all(severity?: Finding["severity"]): Finding[] {
    const folded = this.#folded
      .all()
      .map(({ message, source }): Finding => ({ severity: "warning", ...source, message }));
    return [...this.#distinct.values(), ...folded].filter((finding) => !severity || finding.severity === severity);
  }

  print(screen: Screen, findings: Finding[]): void {
    const { colors } = screen;
    for (const { severity, message, file, line } of findings) {
      const label = (severity === "error" ? colors.red : colors.yellow)(`${severity}:`);
      screen.print([
        `${label} ${located(message, file === undefined ? undefined : { file, line }, colors).join("\n")}`,
      ]);
    }
  }
}
