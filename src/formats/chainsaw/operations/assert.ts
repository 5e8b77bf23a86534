// assert and error.
import { isTreeSyntax, neverMatches } from "../../../checks/schema.ts";
import { compileExpectation, treeCheck } from "../../../checks/tree/index.ts";
import { UserError } from "../../../util/errors.ts";
import { requireMatchable } from "../../common/matchable.ts";
import { fieldOf, given, type Part } from "../documents.ts";
import { compileResources } from "../resources.ts";
import type { Action as Fields } from "../schema.ts";
import type { ObjectAction, ObjectActions, Site } from "./action.ts";

export function compileAssertion(
  verb: "assert" | "error",
  part: Part<Fields<"assert">>,
  site: Site,
): Promise<ObjectActions> {
  const { options } = site;
  const inline = given(fieldOf(part, "resource"));
  return compileResources(fieldOf(part, "file"), inline, site, async (manifest): Promise<ObjectAction> => {
    const { value, sourceOf } = manifest;
    const source = sourceOf([]);
    const expectation = await compileExpectation(value, sourceOf, options.compiler, options);
    site.objects.push({ ...manifest, use: verb === "error" ? "forbid" : "assert", isTree: true });
    if (verb === "error") {
      requireMatchable(manifest, true);
      if (!value.kind && (expectation.isConstant || Object.keys(value).some((key) => !isTreeSyntax(key)))) {
        throw new UserError(`${neverMatches}: it looks at no object; add an apiVersion and a kind`, source);
      }
      if (expectation.constant?.query) site.absent.push(expectation.constant.query);
    }
    return {
      source,
      async build({ bindings, access }) {
        const target = await expectation.resolve(bindings, access);
        if (verb === "error") requireMatchable(target.written, true);
        const check = treeCheck(target, { wanted: verb === "assert" ? "some" : "none", bindings, source });
        const timeoutMs = options.timeouts[verb];
        return [{ type: "wait", source, checks: [check], collectors: [], timeoutMs, onFailure: "stop" }];
      },
    };
  });
}
