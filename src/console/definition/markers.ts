import { RE2JS, RE2JSSyntaxException } from "re2js";
import type { Marker } from "../../plan/dialogue.ts";
import { type Source, UserError } from "../../util/errors.ts";

export const maxMarker = 1000;

const oneLineOnly = "no match spans lines, so keep the text of one";

export function textMarker(label: string, text: string, source?: Source): Marker {
  if (text.trim() === "") throw new UserError(`the marker for "${label}" is blank, so any line would match`, source);
  if (/\n|\r./.test(text)) throw new UserError(`a marker cannot hold a line break: ${oneLineOnly}`, source);
  if (text.length > maxMarker) {
    throw new UserError(`the marker is longer than the limit of ${maxMarker} characters`, source);
  }
  return { label, text, source };
}

/** RE2's syntax, whose matching takes linear time whatever the device prints. */
export function patternMarker(label: string, text: string, source?: Source): Marker {
  textMarker(label, text, source);
  const expression = compile(text, source);
  const names = Object.keys(expression.namedGroups());
  return withPattern({ label, text, source }, names, (line) => {
    if (!expression.test(line)) return undefined;
    const match = expression.matcher(line);
    if (!match.find()) return undefined;
    const captures = Object.fromEntries(names.map((name) => [name, match.group(name) ?? ""]));
    return { start: match.start(), end: match.end(), captures };
  });
}

export function regExpMarker(label: string, given: RegExp): Marker {
  const expression = new RegExp(given.source, given.flags.replace(/[gy]/g, ""));
  // With an empty alternative it always matches, which shows its groups.
  const names = Object.keys(new RegExp(`${expression.source}|`, expression.flags).exec("")?.groups ?? {});
  return withPattern({ label, text: expression.source }, names, (line) => {
    const match = expression.exec(line);
    if (!match) return undefined;
    const captures = Object.fromEntries(names.map((name) => [name, match.groups?.[name] ?? ""]));
    return { start: match.index, end: match.index + match[0].length, captures };
  });
}

function compile(text: string, source?: Source): RE2JS {
  try {
    return RE2JS.compile(text);
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error;
    const hint = /\(\?<?[=!]|\\[1-9]/.test(text) ? "; RE2's syntax has no lookaround or back-references" : "";
    const reason = error.message.replace("error parsing regexp: ", "");
    throw new UserError(`bad regular expression: ${reason}${hint}`, source);
  }
}

/** A part of the pattern that no line can hold. */
function obstacleIn(pattern: string): string | undefined {
  if (pattern.includes("\b")) return "its \\b, which in double quotes is a backspace; use single quotes";
  // Classes and other escapes stand for some ordinary character, and what is optional may be left out.
  const outline = pattern
    .replace(/\\Q.*?(?:\\E|$)|\\[^nr]|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]/g, (part) =>
      /^\\[bBAz]$/.test(part) ? "" : ".",
    )
    .replace(/(?:\\[nr]|[\w .])[?*]|[$^]\|(?:\\[nr])+|(?:\\[nr])+\|[$^]/g, "");
  if (/\\n|\\r\$?$/.test(outline)) return `its line break: ${oneLineOnly}, and end it with $`;
  const anchor = /\$(?=[\w {])|(?<=[\w ])\^/.exec(outline)?.[0];
  return anchor && `text ${anchor === "$" ? "after" : "before"} ${anchor}; for the character itself, write \\${anchor}`;
}

function withPattern(marker: Marker, names: string[], find: NonNullable<Marker["pattern"]>["find"]): Marker {
  const obstacle = obstacleIn(marker.text);
  if (obstacle) throw new UserError(`the pattern for "${marker.label}" can never match ${obstacle}`, marker.source);
  if (find("")) {
    throw new UserError(`the pattern for "${marker.label}" matches empty text, so any line would do`, marker.source);
  }
  const unusable = names.find((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (unusable)
    throw new UserError(`a capture's name must be a valid variable name, unlike "${unusable}"`, marker.source);
  return { ...marker, pattern: { names, find } };
}
