import { createReadStream, statSync } from "node:fs";
import { join } from "node:path";
import { getKey, getString, parseJson } from "../data/json.ts";
import { attempt, codeOf, reasonOf, UserError } from "../util/errors.ts";
import { type RunEvent, recordFormat } from "./events.ts";
import type { RunState } from "./run-state.ts";
import { eventsFile } from "./write.ts";

/** A run as reports see it: its folded state, and its events. */
export interface Recorded {
  state: RunState;
  events(): AsyncIterable<RunEvent>;
}

// The longest event holds the objects of one case.
const maxMillionsInLine = 256;

/** What a run leaves if it is killed as it starts. */
export class EmptyRecord extends UserError {}

/** Reads a record, given its folder or its file. The last line of a run that was killed may be cut short. */
export async function* readRecord(path: string): AsyncGenerator<RunEvent> {
  const { badField } = await import("./shapes.ts");
  let file = path;
  let line = 0;
  let events = 0;
  let brokenLine: number | undefined;
  try {
    if (statSync(path).isDirectory()) file = join(path, eventsFile);
    for await (const lines of linesIn(file)) {
      for (const text of lines) {
        line++;
        if (text.trim() === "") continue;
        if (brokenLine !== undefined) throw new UserError("this line is not an event", { file, line: brokenLine });
        const event = parseEvent(text);
        if (events++ === 0) checkFormat(event, file);
        const field = event && badField(event);
        if (field) throw new UserError(`this record is damaged: ${field} is missing or wrong`, { file, line });
        if (event) yield event;
        else brokenLine = line;
      }
    }
  } catch (error) {
    throw codeOf(error) ? new UserError(`cannot read this record: ${reasonOf(error)}`, { file }) : error;
  }
  if (events === 0) throw new EmptyRecord("this record is empty", { file });
}

// Not readline, which in later releases of Node also ends a line at the U+2028 that JSON leaves unescaped.
async function* linesIn(file: string): AsyncGenerator<string[]> {
  let unfinished = "";
  let line = 1;
  for await (const chunk of createReadStream(file, "utf8")) {
    const lines: string[] = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield lines;
    line += lines.length;
    if (unfinished.length > maxMillionsInLine * 1e6) {
      const limit = `${maxMillionsInLine} million characters`;
      throw new UserError(`this line is longer than the limit of ${limit}`, { file, line });
    }
  }
  yield [unfinished];
}

function parseEvent(text: string): RunEvent | undefined {
  const event = attempt(() => parseJson(text.trim()));
  return getString(event, "type") && typeof getKey(event, "at") === "number"
    ? (event as unknown as RunEvent)
    : undefined;
}

function checkFormat(first: RunEvent | undefined, file: string): void {
  if (first?.type !== "run-started") throw new UserError("this is not the record of a seatrial run", { file, line: 1 });
  if (first.format > recordFormat) {
    throw new UserError(
      `seatrial ${first.version} wrote this record in format ${first.format}, and this one reads up to format ${recordFormat}; upgrade seatrial`,
      { file, line: 1 },
    );
  }
}
