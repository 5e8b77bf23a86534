import { createReadStream, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { codeOf, reasonOf, UserError } from "../data/errors.ts";
import { getKey, getString, parseJson } from "../data/json.ts";
import { type RunEvent, recordFormat } from "./events.ts";
import { eventsFile } from "./write.ts";

/** Reads a record, given its folder or its file. The last line of a run that was killed may be cut short. */
export async function* readRecord(path: string): AsyncGenerator<RunEvent> {
  const file = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? join(path, eventsFile) : path;
  let line = 0;
  let events = 0;
  let brokenLine: number | undefined;
  try {
    for await (const text of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
      line++;
      if (text.trim() === "") continue;
      if (brokenLine !== undefined) throw new UserError("this line is not an event", { file, line: brokenLine });
      const event = parseEvent(text);
      if (events++ === 0) checkFormat(event, file);
      if (event) yield event;
      else brokenLine = line;
    }
  } catch (error) {
    throw codeOf(error) ? new UserError(`cannot read this record: ${reasonOf(error)}`, { file }) : error;
  }
  if (events === 0) throw new UserError("this record is empty", { file });
}

function parseEvent(text: string): RunEvent | undefined {
  try {
    const event = parseJson(text.trim());
    return getString(event, "type") && typeof getKey(event, "at") === "number"
      ? (event as unknown as RunEvent)
      : undefined;
  } catch {
    return undefined;
  }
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
