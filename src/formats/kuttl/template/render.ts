import { UserError } from "../../../data/errors.ts";
import type { JsonMap } from "../../../data/json.ts";

export interface Rendered {
  text: string;
  /** The template line that produced a line of the output. Both count from 1. */
  sourceLine(renderedLine: number): number;
}

export function renderTemplate(_source: string, file: string, _data: { Namespace: string; Vars: JsonMap }): Rendered {
  throw new UserError("templates are not supported yet", { file, line: 1 });
}
