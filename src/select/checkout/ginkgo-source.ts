// The specs that a Go file declares. Ginkgo builds its tree by running code, so this reads only what is written out,
// and says so wherever there may be more.
import { attempt } from "../../util/errors.ts";

export interface SourceSpec {
  text: string;
  /** Missing if another node shares it. */
  line?: number;
  /** Its Ordered container, as an index into `ordered`. */
  ordered?: number;
  isPending?: boolean;
}

export interface GinkgoFacts {
  specs: SourceSpec[];
  /** The full text of each Ordered container, where it is known. */
  ordered: (string | null)[];
  /** Whether loops, helpers or computed texts may add specs. */
  mayHaveMore: boolean;
  /** Each call of RunSpecs. */
  runs: { inFunction: string; description?: string }[];
}

interface TreeNode {
  type: "container" | "table" | "subtree" | "spec";
  parent?: TreeNode;
  /** With its containers' texts. Missing if any of them is not known. */
  text?: string;
  line: number;
  isPending: boolean;
  isOrdered: boolean;
}

/** An open bracket. Nothing in a `closed` one runs while the tree is built. */
interface Bracket {
  holds: "declarations" | "arguments" | "body" | "closed" | "other";
  node?: TreeNode;
}

const token =
  /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|`[^`]*`?|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[\p{L}_][\p{L}\p{N}_.]*|\S/gu;
const nodeName = /^([FPX]?)(Describe|Context|When|DescribeTable|DescribeTableSubtree|It|Specify|Entry)$/;
const nodeTypes: Record<string, TreeNode["type"]> = {
  DescribeTable: "table",
  DescribeTableSubtree: "subtree",
  It: "spec",
  Specify: "spec",
  Entry: "spec",
};
const setUpName = /^(Just|Synchronized|Report)?(Before|After)(Each|All|Suite)$|^GinkgoRecover$/;
const decorator =
  /^(Label|Ordered|Serial|Pending|Focus|ContinueOnFailure|FlakeAttempts|MustPassRepeatedly|EntryDescription|SpecPriority)$/;
const maxDepth = 200;

const noSpecs = (mayHaveMore: boolean): GinkgoFacts => ({ specs: [], ordered: [], mayHaveMore, runs: [] });

export function readGinkgo(source: string): GinkgoFacts | undefined {
  const imports = [...source.matchAll(/(?:(\w{1,99})[ \t]+)?"github\.com\/onsi\/ginkgo\/v2(?:\/dsl\/(\w+))?"/g)];
  if (imports.length === 0) return undefined;
  const qualifiers = imports.map(([, alias, part]) => `${alias && alias !== "import" ? alias : (part ?? "ginkgo")}.`);
  const tokens = tokensOf(source);
  const textAt = (i: number) => tokens[i]?.text ?? "";
  const literalAt = (i: number) => (/^[,)]$/.test(textAt(i + 1)) ? unquoted(textAt(i)) : undefined);

  const facts = noSpecs(false);
  const nodes: TreeNode[] = [];
  const open: Bracket[] = [];
  let next: Bracket | undefined;
  let inFunction = "";
  for (const [i, { text, line }] of tokens.entries()) {
    const { holds, node } = open.at(-1) ?? { holds: "declarations" };
    const before = textAt(i - 1);
    if (/^[)\]}]$/.test(text)) {
      open.pop();
      continue;
    }
    if (/^[([{]$/.test(text)) {
      const isBody = text === "{" && holds === "arguments" && node?.type === "container" && textAt(i - 3) === "func";
      const isClosed = holds === "closed" || (holds === "arguments" && node?.type === "spec");
      const plain = holds === "declarations" && before === "var" ? "declarations" : isClosed ? "closed" : "other";
      if (open.push(next ?? { holds: isBody ? "body" : plain, node }) > maxDepth) return noSpecs(true);
      next = undefined;
      continue;
    }
    if (holds === "closed" || !/^[\p{L}_]/u.test(text)) continue;

    const name = text.slice(qualifiers.find((one) => text.startsWith(one))?.length ?? 0);
    const isCall = textAt(i + 1) === "(";
    const [, mark = "", kind] = (isCall && nodeName.exec(name)) || [];
    if (holds === "declarations" && before === "func") inFunction = text;
    if (kind) {
      const isPlaced = kind === "Entry" ? holds === "arguments" && node?.type === "table" : /^(body|decl)/.test(holds);
      const own = literalAt(i + 2);
      const isKnown = isPlaced && own !== undefined && (!node || node.text !== undefined);
      const added: TreeNode = {
        type: nodeTypes[kind] ?? "container",
        parent: node,
        text: isKnown ? [node?.text, kind === "When" ? `when ${own}` : own].filter(Boolean).join(" ") : undefined,
        line,
        isPending: mark === "P" || mark === "X",
        isOrdered: false,
      };
      nodes.push(added);
      next = { holds: "arguments", node: added };
      facts.mayHaveMore ||= !isKnown;
    } else if (isCall && setUpName.test(name)) next = { holds: "closed", node };
    else if (isCall && name === "RunSpecs") {
      facts.runs.push({ inFunction, description: textAt(i + 3) === "," ? literalAt(i + 4) : undefined });
    } else if (holds === "arguments" && node) {
      node.isPending ||= name === "Pending";
      node.isOrdered ||= name === "Ordered";
      // A variable may be a container's body or a table's entries.
      facts.mayHaveMore ||= node.type !== "spec" && before === "," && name !== "func" && !decorator.test(name);
    } else if (name === "Ordered" && before === ",") facts.ordered.push(null);
    else if (holds === "body") {
      const startsLine = line > (tokens[i - 1]?.line ?? 0) && !/^[=,+|&.]$/.test(before);
      const isStatement = startsLine || /^[{;]$/.test(before) || isDiscarded(textAt, i);
      facts.mayHaveMore ||= /^(for|if|switch)$/.test(text) || (isCall && isStatement && !/^(var|const)$/.test(text));
    } else if (holds === "declarations") facts.mayHaveMore ||= isCall && isDiscarded(textAt, i);
  }
  return withSpecs(facts, nodes);
}

/** `_ = call()`, which is made only for what it registers. */
const isDiscarded = (textAt: (i: number) => string, i: number) => textAt(i - 1) === "=" && textAt(i - 2) === "_";

function withSpecs(facts: GinkgoFacts, nodes: readonly TreeNode[]): GinkgoFacts {
  const groups = new Map<TreeNode | undefined, number | undefined>();
  for (const [i, node] of nodes.entries()) {
    const { type, parent, text, line, isOrdered } = node;
    node.isPending ||= parent?.isPending === true;
    const ordered = groups.get(parent) ?? (isOrdered ? facts.ordered.push(text ?? null) - 1 : undefined);
    groups.set(node, ordered);
    if (type !== "spec" || text === undefined) continue;
    const isAlone = nodes[i - 1]?.line !== line && nodes[i + 1]?.line !== line;
    facts.specs.push({ text, line: isAlone ? line : undefined, ordered, isPending: node.isPending || undefined });
  }
  return facts;
}

function tokensOf(source: string): { text: string; line: number }[] {
  const tokens = [];
  let [line, newline] = [1, source.indexOf("\n")];
  for (const { 0: text, index } of source.matchAll(token)) {
    for (; newline >= 0 && newline < index; line++) newline = source.indexOf("\n", newline + 1);
    if (!/^\/[/*]/.test(text)) tokens.push({ text, line });
  }
  return tokens;
}

/** Nothing for an escape that JSON lacks, which leaves the text unknown. */
function unquoted(literal: string): string | undefined {
  if (literal.startsWith("`")) return literal.slice(1, -1).replaceAll("\r", "");
  return literal.startsWith('"') ? attempt(() => JSON.parse(literal)) : undefined;
}

/** The source with its comments and strings blanked, apart from the comments that make examples run. */
export function goCode(source: string): string {
  return source.replace(token, (text) =>
    /^\/[/*]\s*(unordered )?output:/i.test(text) ? "//output" : /^(\/[/*]|["'`])/.test(text) ? " " : text,
  );
}
