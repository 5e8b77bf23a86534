// assert and error.
import { compileExpectation, treeCheck } from "../../../checks/tree/index.ts";
import { sleep } from "../../../data/time.ts";
import { warnOfTypos } from "../../common/typos.ts";
import { fieldOf, given, type Part } from "../documents.ts";
import { compileResources } from "../resources.ts";
import type { Action as Fields } from "../schema.ts";
import type { Action, Actions, Site } from "./action.ts";

// Chainsaw first looks after this long. Looking sooner for what must be absent could pass where it fails.
const firstLookMs = 50;

export function compileAssertion(verb: "assert" | "error", part: Part<Fields<"assert">>, site: Site): Promise<Actions> {
  const { options } = site;
  const inline = given(fieldOf(part, "resource"));
  return compileResources(fieldOf(part, "file"), inline, options, site, async (manifest): Promise<Action> => {
    const { value, sourceOf } = manifest;
    const source = sourceOf([]);
    const expectation = await compileExpectation(value, sourceOf, options.compiler, options);
    warnOfTypos(manifest, site.warn);
    if (verb === "error" && expectation.isConstant && !expectation.constant?.query) {
      site.warn("without an apiVersion and a kind this looks at no object, so it always passes", source);
    }
    return {
      source,
      async build({ bindings, access, runtime }) {
        const target = await expectation.resolve(bindings, access);
        if (verb === "error" && (target.query || target.tree.isVolatile)) await sleep(firstLookMs, runtime.signal);
        const check = treeCheck(target, {
          wanted: verb === "assert" ? "some" : "none",
          bindings,
          source,
          warn: runtime.warn,
        });
        return [
          {
            type: "wait",
            source,
            checks: [check],
            collectors: [],
            timeoutMs: options.timeouts[verb],
            onFailure: "stop",
          },
        ];
      },
    };
  });
}
