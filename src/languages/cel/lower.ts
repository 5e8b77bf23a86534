// Our tree as the library's interpreter should run it. Fields, indexes, maps and the lists that macros build become
// calls to the `@` functions in collections.ts, because the library's own differ from cel-go's.
import { type CelConstant, type CelNode, type CelNodeOf, childNodes, type Expr, withoutMark } from "./tree.ts";

/** Variables and locals get marked names, so that none collides with the other, or with a type's. */
export const variableName = (name: string) => `$${name}`;
const localName = (name: string) => `#${name}`;

const expr = (exprKind: Expr["exprKind"]): Expr => ({ $typeName: "cel.expr.Expr", id: 0n, exprKind });
const constant = (constantKind: CelConstant["constantKind"]) =>
  expr({ case: "constExpr", value: { $typeName: "cel.expr.Constant", constantKind } });
const boolean = (value: boolean) => constant({ case: "boolValue", value });
const integer = (value: number) => constant({ case: "int64Value", value: BigInt(value) });
const text = (value: string) => constant({ case: "stringValue", value });
const ident = (name: string) => expr({ case: "identExpr", value: { $typeName: "cel.expr.Expr.Ident", name } });
const list = (elements: Expr[]) =>
  expr({ case: "listExpr", value: { $typeName: "cel.expr.Expr.CreateList", elements, optionalIndices: [] } });
const method = (name: string, target: Expr | undefined, args: Expr[]) =>
  expr({ case: "callExpr", value: { $typeName: "cel.expr.Expr.Call", function: name, target, args } });
const call = (name: string, ...args: Expr[]) => method(name, undefined, args);

const accuVar = "@result";
const soFar = ident(accuVar);

export function lower(node: CelNode): Expr {
  switch (node.kind) {
    case "literal":
      return constant(node.value.constantKind);
    case "variable":
      return ident(variableName(node.name));
    case "local":
      return ident(localName(node.name));
    case "type":
      return ident(node.name);
    case "select":
      return call(node.isOptional ? "@optionalIndex" : "@field", lower(node.operand), text(node.field));
    case "has":
      return call("@has", lower(node.operand), text(node.field));
    case "list":
      if (!node.items.some(withoutMark)) return list(node.items.map(lower));
      return call("optional.unwrap", list(node.items.map((item) => asOptional(withoutMark(item) ?? item, item))));
    case "map": {
      if (!node.entries.some(([key]) => withoutMark(key))) {
        return call("@map", list(node.entries.map((entry) => list(entry.map(lower)))));
      }
      const pairs = node.entries.map(([key, value]) => list([lower(withoutMark(key) ?? key), asOptional(value, key)]));
      return call("@optionalMap", list(pairs));
    }
    case "macro":
      return lowerMacro(node);
    case "call": {
      const args = node.args.map(lower);
      if (node.name === "_[_]") return call(node.args[1]?.kind === "literal" ? "@field" : "@index", ...args);
      if (node.name === "_[?_]") return call("@optionalIndex", ...args);
      if (node.name === "or" || node.name === "orValue") return lowerAlternative(node.name, args);
      if (node.name === "@in") return call("@contains", ...args);
      return node.isMethod ? method(node.name, args[0], args.slice(1)) : call(node.name, ...args);
    }
  }
}

function asOptional(value: CelNode, perhapsMarked: CelNode): Expr {
  return withoutMark(perhapsMarked) ? lower(value) : call("optional.of", lower(value));
}

function loop(iterRange: Expr, iterVar: string, accuInit: Expr, loopCondition: Expr, loopStep: Expr, result = soFar) {
  const parts = { iterRange, iterVar, iterVar2: "", accuVar, accuInit, loopCondition, loopStep, result };
  return expr({ case: "comprehensionExpr", value: { $typeName: "cel.expr.Expr.Comprehension", ...parts } });
}

/** A loop over one item, so that the optional is evaluated once and the alternative only if it is needed. */
function lowerAlternative(name: string, args: Expr[]): Expr {
  const first = ident("@first");
  const chosen = name === "or" ? first : method("value", first, []);
  const step = call("_?_:_", method("hasValue", first, []), chosen, ...args.slice(1));
  return loop(list(args.slice(0, 1)), "@first", boolean(false), boolean(true), step);
}

function sizeOf(node: CelNode | undefined): number {
  return node ? childNodes(node).reduce((sum, child) => sum + sizeOf(child), 1) : 0;
}

function lowerMacro({ name, range, local, predicate, transform }: CelNodeOf<"macro">): Expr {
  const holds = predicate ? lower(predicate) : boolean(true);
  const fold = (start: Expr, goesOn: Expr, step: Expr, result?: Expr) => {
    const items = call("@range", lower(range), integer(sizeOf(predicate) + sizeOf(transform)));
    return loop(items, localName(local), start, goesOn, step, result);
  };
  switch (name) {
    case "optMap":
    case "optFlatMap": {
      const result = transform ? lower(transform) : soFar;
      const step = name === "optMap" ? call("optional.of", result) : result;
      return loop(call("optional.unwrap", list([lower(range)])), localName(local), call("optional.none"), holds, step);
    }
    case "all":
      return fold(boolean(true), call("@not_strictly_false", soFar), call("_&&_", soFar, holds));
    case "exists":
      return fold(boolean(false), call("@not_strictly_false", call("!_", soFar)), call("_||_", soFar, holds));
    case "exists_one": {
      const counted = call("_?_:_", holds, call("_+_", soFar, integer(1)), soFar);
      return fold(integer(0), boolean(true), counted, call("_==_", soFar, integer(1)));
    }
    case "filter":
    case "map": {
      const kept = call("@append", soFar, transform ? lower(transform) : ident(localName(local)));
      return fold(call("@newList"), boolean(true), call("_?_:_", holds, kept, soFar));
    }
  }
}
