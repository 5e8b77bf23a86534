// A file's YAML document as a tree that keeps the order of keys, each scalar's spelling, and every line.
import { EVENT_ID, type Event, getScalarValue, SCALAR_STYLE } from "js-yaml";
import type { YamlContext } from "../../languages/yaml/context.ts";
import { Usage } from "../../languages/yaml/limits.ts";
import { lineFinder } from "../../languages/yaml/lines.ts";
import { normalize, splitDocuments } from "../../languages/yaml/split.ts";
import { parseSyntax } from "../../languages/yaml/syntax.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { readText } from "../../util/text.ts";
import { type PythonValue, resolvePythonScalar } from "./python.ts";

export interface ScalarNode {
  kind: "scalar";
  text: string;
  value: PythonValue;
  source: Source;
}

export interface YamlEntry {
  key: ScalarNode;
  value: YamlNode;
}

export interface MapNode {
  kind: "map";
  entries: Map<string, YamlEntry>;
  /** Entries with one key, of which `entries` has the later. */
  repeats: [YamlEntry, YamlEntry][];
  source: Source;
}

export type YamlNode = (ScalarNode | MapNode | { kind: "list"; items: YamlNode[]; source: Source }) & {
  /** Whether an alias uses it elsewhere. */
  isAliased?: boolean;
};

const maxCharacters = 1_000_000;
const maxValues = 100_000;

export function readTree(file: string, written = readText(file)): YamlNode | undefined {
  const text = normalize(written);
  if (text.length > maxCharacters) throw new UserError("a dialogue may have up to 1 million characters", { file });
  const parts = [...splitDocuments(text)].filter(({ separator, body }) => /^ *[^\s#%.]/m.test(separator + body));
  const [first, second] = parts;
  if (!first) return undefined;
  if (second) {
    const at = { file, line: second.firstLine };
    throw new UserError('a dialogue is one document, so what follows would not be read; remove this "---"', at);
  }
  const at = (line: number) => ({ file, line: first.firstLine + line });
  const context: YamlContext = {
    usage: new Usage(),
    lineName: (line) => `line ${at(line).line}`,
    error: (message, line) => new UserError(message, at(line)),
    // The tree keeps repeated keys, because only some are errors.
    onDuplicateKey() {},
    onIgnoredText(line) {
      throw new UserError("invalid YAML: this line is past the end of its document; check its indentation", at(line));
    },
  };
  const syntax = parseSyntax(first.separator.trimStart() + first.body, context);
  return syntax.events.length === 0 ? undefined : new Reader(syntax.text, syntax.events, at).read();
}

class Reader {
  readonly #lineAt: (offset: number) => number;
  readonly #anchors = new Map<string, { node: YamlNode; size: number }>();
  /** The first event opens the document. */
  #next = 1;
  /** An empty scalar has no offset of its own. */
  #reached = 0;
  #values = 0;

  constructor(
    private readonly text: string,
    private readonly events: Event[],
    private readonly at: (line: number) => Source,
  ) {
    this.#lineAt = lineFinder(text);
  }

  read(): YamlNode {
    const event = this.events[this.#next++] as Exclude<Event, { type: typeof EVENT_ID.POP | typeof EVENT_ID.DOCUMENT }>;
    const start = event.type === EVENT_ID.SCALAR ? event.valueStart : "start" in event ? event.start : -1;
    this.#reached = Math.max(this.#reached, start, event.anchorStart);
    const source = this.at(this.#lineAt(this.#reached));
    const anchor = event.anchorStart === -1 ? undefined : this.text.slice(event.anchorStart, event.anchorEnd);
    const before = this.#values;
    if (event.type === EVENT_ID.ALIAS) {
      const { node, size = 0 } = this.#anchors.get(anchor ?? "") ?? {};
      if (!node) throw new UserError('this alias has no anchor above it; quote text that starts with "*"', source);
      this.#count(size, source);
      node.isAliased = true;
      return node;
    }
    this.#count(1, source);
    const tag = event.tagStart === -1 ? undefined : this.text.slice(event.tagStart, event.tagEnd);
    if (tag !== undefined && !/^!!(str|int|float|bool|null|seq|map)$/.test(tag)) {
      throw new UserError(`the tag ${tag} means nothing here; quote text that starts with "!"`, source);
    }
    let node: YamlNode;
    if (event.type === EVENT_ID.SCALAR) {
      const text = getScalarValue(this.text, event);
      const isText = tag === undefined ? event.style !== SCALAR_STYLE.PLAIN : tag === "!!str";
      const [, item] = /^(.*?\n)[ \t]*- /s.exec(isText ? "" : this.text.slice(event.valueStart, event.valueEnd)) ?? [];
      if (item !== undefined) {
        const at = this.at(this.#lineAt(event.valueStart + item.length));
        throw new UserError("this item is indented too far, so it would be joined to the line above; line it up", at);
      }
      node = { kind: "scalar", text, value: isText ? text : resolvePythonScalar(text), source };
    } else if (event.type === EVENT_ID.MAPPING) node = this.#readMap(source);
    else {
      node = { kind: "list", items: [], source };
      while (!this.#takeEnd()) node.items.push(this.read());
    }
    if (anchor !== undefined) this.#anchors.set(anchor, { node, size: this.#values - before });
    return node;
  }

  /** As in PyYAML, merged keys come first, and a repeated key keeps its first place. */
  #readMap(source: Source): MapNode {
    const own: MapNode["entries"] = new Map();
    const merged: MapNode[] = [];
    const repeats: MapNode["repeats"] = [];
    while (!this.#takeEnd()) {
      const [key, value] = [this.read(), this.read()];
      if (key.kind !== "scalar") throw new UserError("a key cannot be a map or a list; put it in quotes", key.source);
      const maps = value.kind === "list" ? value.items.toReversed() : [value];
      if (key.text === "<<" && maps.every((map) => map.kind === "map")) {
        merged.push(...maps);
        continue;
      }
      const earlier = own.get(key.text);
      if (earlier) repeats.push([earlier, { key, value }]);
      own.set(key.text, { key, value });
    }
    const entries = new Map([...merged.flatMap((map) => [...map.entries]), ...own]);
    return { kind: "map", entries, repeats: [...merged.flatMap((map) => map.repeats), ...repeats], source };
  }

  #takeEnd(): boolean {
    const isEnd = this.events[this.#next]?.type === EVENT_ID.POP;
    if (isEnd) this.#next++;
    return isEnd;
  }

  #count(values: number, source: Source): void {
    this.#values += values;
    if (this.#values > maxValues) throw new UserError("a dialogue may hold up to 100,000 values", source);
  }
}
