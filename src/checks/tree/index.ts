// Chainsaw's assertion trees, templates and bindings. docs/reference/expressions.md describes the languages.
//
// | To                                            | Use                                                        |
// | --------------------------------------------- | ---------------------------------------------------------- |
// | judge `check`, `match` or any value           | `compileTree`, then `match` or `matchWith`                 |
// | judge a document of `assert` or `error`       | `compileExpectation`, then `resolve` for a query and tree  |
// | wait for that                                 | `treeCheck`                                                |
// | fill a manifest                               | `compileTemplate`, then `renderManifest`                   |
// | fill the namespace template                   | `compileTemplate`, then `renderOnto`                       |
// | compute a binding or an output                | `compileTemplate`, then `evaluate` and `Bindings.with`     |
// | compute an `env` value                        | `compileTemplate`, then `renderText`                       |
// | compute `file`, a name, `cluster` and similar | `compileString`, then `render`                             |
//
// Compiling is asynchronous only because CEL and RE2 load on first use. It throws a UserError with file and line.
// Rendering throws a Failure. Matching never throws: an error is a verdict of its own, and is not a mismatch.
export type { ClusterAccess } from "../../languages/jmespath/run.ts";
export { accessTo } from "./access.ts";
export { Bindings, type Bound, fromCluster, fromFile } from "./bindings.ts";
export { clientOf, configOf, operationInfo, stepInfo, testInfo, timeoutsInfo } from "./built-in.ts";
export { type Judging, treeCheck } from "./check.ts";
export { type AssertionTarget, compileExpectation, type Expectation } from "./expectation.ts";
export type { Compiler, ExpressionUsage, SourceOf } from "./expression.ts";
export { compileString, compileTemplate, type StringTemplate, type Template } from "./template.ts";
export { compileTree, type Tree, type TreeResult } from "./tree.ts";
