// From the parser's events to a JSON value and the places of its parts: anchors, merges and keys.

import { isDeepStrictEqual } from "node:util";
import {
  type AliasEvent,
  COLLECTION_STYLE,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from "js-yaml";
import { getKey, isMap, type Json, type JsonMap, type JsonPath, setKey } from "../../data/json.ts";
import type { YamlContext } from "./context.ts";
import {
  maxAliasCharacters,
  maxAliasValues,
  maxDepth,
  maxValues,
  tooDeep,
  tooManyAliases,
  tooManyValues,
} from "./limits.ts";
import { lineFinder } from "./lines.ts";
import { offsetOf, type YamlPosition } from "./positions.ts";
import { type GoYaml, resolvePlain, resolveTagged, type Scalar, toJsonNumber, toKeyName } from "./scalars.ts";
import type { Syntax } from "./syntax.ts";

export interface Built {
  value: Json;
  lineOf(path: JsonPath): number;
}

export function build({ text, events }: Syntax, version: GoYaml, context: YamlContext): Built {
  if (events.length === 0) return { value: null, lineOf: () => 0 };
  const lineAt = lineFinder(text);
  const { value, offset, inner } = new Builder(text, events, version, context, lineAt).readValue(0);
  return { value, lineOf: locator({ offset, inner }, lineAt) };
}

// A separate function, so that the closure does not keep the parser's events in memory.
function locator(root: YamlPosition, lineAt: (offset: number) => number): Built["lineOf"] {
  return (path) => lineAt(offsetOf(root, path));
}

type NodeEvent = ScalarEvent | MappingEvent | SequenceEvent | AliasEvent;

interface Node extends YamlPosition {
  value: Json;
}

/** `node` is unset while the anchored collection is still being read. */
type Anchor = { scalar: Scalar } | { node?: Node };

const absent = -1;

class Builder {
  /** The first event opens the document. */
  private next = 1;
  /** How far into the text we have come. Empty scalars have no offset of their own. */
  private reached = 0;
  private scalarEnd = 0;
  private readonly anchors = new Map<string, Anchor>();

  constructor(
    private readonly text: string,
    private readonly events: Event[],
    private readonly version: GoYaml,
    private readonly context: YamlContext,
    private readonly lineAt: (offset: number) => number,
  ) {}

  readValue(depth: number): Node {
    const event = this.take();
    const offset = this.reached;
    if (++this.context.usage.values > maxValues) throw this.error(tooManyValues);
    if (event.type === EVENT_ID.SCALAR) {
      return { value: this.toJson(this.readScalar(event)), offset, inner: undefined };
    }
    if (event.type === EVENT_ID.ALIAS) {
      const anchor = this.findAnchor(event);
      const source = "scalar" in anchor ? { value: this.toJson(anchor.scalar), inner: undefined } : anchor.node;
      if (!source) throw this.error("this alias is inside the value that it refers to");
      return { value: this.copy(source.value, depth), offset, inner: source.inner };
    }
    if (depth >= maxDepth) throw this.error(tooDeep);
    const anchor: { node?: Node } = {};
    if (event.anchorStart !== absent) this.anchors.set(this.anchorName(event), anchor);
    anchor.node = event.type === EVENT_ID.MAPPING ? this.readMap(event, depth + 1) : this.readList(event, depth + 1);
    return anchor.node;
  }

  private readList(event: SequenceEvent, depth: number): Node {
    const value: Json[] = [];
    const inner: YamlPosition[] = [];
    while (!this.takeEnd()) {
      if (value.length > 0 && event.style === COLLECTION_STYLE.BLOCK) this.reachEmptyItem();
      const item = this.readValue(depth);
      value.push(item.value);
      inner.push(item);
    }
    return { value, offset: event.start, inner };
  }

  private readMap(event: MappingEvent, depth: number): Node {
    const value: JsonMap = {};
    const inner = new Map<string, YamlPosition>();
    // Only keys written in this map can be duplicates. Until a merge, those are all of them.
    let written = inner;
    while (!this.takeEnd()) {
      const keyEvent = this.take();
      const offset = this.reached;
      const key = this.readKey(keyEvent);
      const entry = this.readValue(depth);
      if (key === "<<" && this.isMerge(keyEvent)) {
        if (written === inner) written = new Map(inner);
        this.merge(entry, value, inner, written);
        continue;
      }
      const earlier = written.get(key);
      if (earlier) {
        const isLossless = isKeptIn(value[key] ?? null, entry.value);
        this.context.onDuplicateKey(key, this.lineAt(offset), this.lineAt(earlier.offset), isLossless);
      }
      const place = { offset, inner: entry.inner };
      setKey(value, key, entry.value);
      inner.set(key, place);
      if (written !== inner) written.set(key, place);
    }
    return { value, offset: event.start, inner };
  }

  private merge(
    from: Node,
    into: JsonMap,
    places: Map<string, YamlPosition>,
    written: Map<string, YamlPosition>,
  ): void {
    const sources = Array.isArray(from.value) ? (from.inner as Node[]) : [from];
    for (const source of sources.toReversed()) {
      if (!isMap(source.value))
        throw this.error('"<<" merges a map or a list of maps, and this is neither', from.offset);
      for (const [key, place] of source.inner as Map<string, YamlPosition>) {
        // Version 2 lets a merge replace the keys written above it.
        if (this.version === "v3" && written.has(key)) continue;
        setKey(into, key, source.value[key] as Json);
        places.set(key, place);
      }
    }
  }

  private isMerge(event: NodeEvent): boolean {
    if (event.type !== EVENT_ID.SCALAR) return false;
    const tag = this.tagOf(event);
    return tag === undefined ? event.style === SCALAR_STYLE.PLAIN : tag === "!!merge" || tag === "!";
  }

  private readKey(event: NodeEvent): string {
    let key: Scalar | undefined;
    if (event.type === EVENT_ID.SCALAR) key = this.readScalar(event);
    if (event.type === EVENT_ID.ALIAS) {
      const anchor = this.findAnchor(event);
      if ("scalar" in anchor) key = this.copy(anchor.scalar, 0) as Scalar;
    }
    if (typeof key === "string") return key;
    if (key === null) throw this.error("a key cannot be empty or null; quote it if it is meant as text");
    if (key !== undefined) return toKeyName(key);
    throw this.error(
      this.text.startsWith("{{", this.reached - 1)
        ? '"{{" opens a map inside a map; quote the value, or render the template first'
        : "a key cannot be a map or a list; quote it if it is meant as text",
    );
  }

  private readScalar(event: ScalarEvent): Scalar {
    const text = getScalarValue(this.text, event);
    this.scalarEnd = Math.max(this.scalarEnd, event.valueEnd);
    const tag = this.tagOf(event);
    let scalar: Scalar | undefined = text;
    if (tag !== undefined) scalar = resolveTagged(text, tag, this.version);
    else if (event.style === SCALAR_STYLE.PLAIN) scalar = resolvePlain(text, this.version);
    if (event.style === SCALAR_STYLE.PLAIN && text.includes("\u00A0") && /^-?\u00A0|^\S*:\u00A0/.test(text))
      this.context.onNoBreakSpace?.(this.lineAt(event.valueStart));
    if (scalar === undefined) throw this.error(`the value is not a valid ${tag}`);
    if (event.anchorStart === absent) return scalar;
    scalar = this.context.replaceAnchored?.(event.anchorStart) ?? scalar;
    this.anchors.set(this.anchorName(event), { scalar });
    return scalar;
  }

  private toJson(scalar: Scalar): Json {
    if (typeof scalar !== "number" && typeof scalar !== "bigint") return scalar;
    if (Number.isFinite(Number(scalar))) return toJsonNumber(scalar, this.version);
    throw this.error("JSON has no .inf or .nan, so Kubernetes cannot hold this value; quote it if it is meant as text");
  }

  /** Each alias gets its own copy, so that callers may change one part of a value without changing another. */
  private copy(value: Json, depth: number): Json {
    const { usage } = this.context;
    if (typeof value === "string") usage.aliasCharacters += value.length;
    if (++usage.aliasValues > maxAliasValues || usage.aliasCharacters > maxAliasCharacters) {
      throw this.error(tooManyAliases);
    }
    if (typeof value !== "object" || value === null) return value;
    if (depth >= maxDepth) throw this.error(tooDeep);
    if (Array.isArray(value)) return value.map((item) => this.copy(item, depth + 1));
    const map: JsonMap = {};
    for (const [key, item] of Object.entries(value)) {
      usage.aliasCharacters += key.length;
      setKey(map, key, this.copy(item, depth + 1));
    }
    return map;
  }

  private findAnchor(event: AliasEvent): Anchor {
    const anchor = this.anchors.get(this.anchorName(event));
    if (anchor) return anchor;
    throw this.error('this alias has no anchor above it in the same document; quote text that starts with "*"');
  }

  private anchorName(event: NodeEvent): string {
    return this.text.slice(event.anchorStart, event.anchorEnd);
  }

  private tagOf(event: ScalarEvent): string | undefined {
    if (event.tagStart === absent) return undefined;
    return this.text.slice(event.tagStart, event.tagEnd).replace(/^!<tag:yaml\.org,2002:(.*)>$/, "!!$1");
  }

  private take(): NodeEvent {
    const event = this.events[this.next++] as NodeEvent;
    this.reached = Math.max(this.reached, startOf(event));
    return event;
  }

  private takeEnd(): boolean {
    const isEnd = this.events[this.next]?.type === EVENT_ID.POP;
    if (isEnd) this.next++;
    return isEnd;
  }

  /** An item with nothing after its dash has no offset, so look for the dash. */
  private reachEmptyItem(): void {
    if (startOf(this.events[this.next] as NodeEvent) !== absent) return;
    const dash = /\n *-(?=\s)/g;
    dash.lastIndex = Math.max(this.reached, this.scalarEnd - 1);
    if (dash.test(this.text)) this.reached = dash.lastIndex;
  }

  private error(message: string, offset = this.reached): Error {
    return this.context.error(message, this.lineAt(offset));
  }
}

function isKeptIn(earlier: Json, later: Json | undefined): boolean {
  if (earlier === null) return later !== undefined;
  if (!isMap(earlier)) return isDeepStrictEqual(earlier, later);
  return isMap(later) && Object.entries(earlier).every(([key, value]) => isKeptIn(value, getKey(later, key)));
}

function startOf(event: NodeEvent): number {
  if (event.type === EVENT_ID.ALIAS) return event.anchorStart;
  if (event.type !== EVENT_ID.SCALAR) return event.start;
  if (event.valueStart === absent) return Math.max(event.anchorStart, event.tagStart);
  // A block scalar's value starts on the line after its `|` or `>`.
  return event.style >= SCALAR_STYLE.LITERAL_BLOCK ? event.valueStart - 1 : event.valueStart;
}
