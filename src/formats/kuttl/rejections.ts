// A TestStep's `reject`: objects that the API server must refuse.
import { compilePattern } from "../../checks/text.ts";
import type { Apply } from "../../plan/plan.ts";
import { UserError } from "../../util/errors.ts";
import { embedded } from "./documents.ts";
import type { Decoded } from "./fields.ts";
import { toApply } from "./objects.ts";
import { type CaseReader, readListed } from "./reading.ts";
import type { StepFields } from "./schema.ts";

export async function toRejections(step: Decoded<StepFields>, timeoutMs: number, reader: CaseReader): Promise<Apply[]> {
  const operations: Apply[] = [];
  for (const [i, { file, object, message }] of (step.fields.reject ?? []).entries()) {
    const source = step.at("reject", i);
    if ((file === undefined) === (object === undefined))
      throw new UserError("this entry needs a file or an object", source);
    const manifests =
      file === undefined
        ? [embedded(step.manifest, ["reject", i, "object"])]
        : await readListed(file, source, true, reader);
    if (manifests.length === 0) throw new UserError(`${file} holds no object to be rejected`, source);
    const pattern =
      message === undefined ? undefined : { text: message, matches: await compilePattern(message, source) };
    for (const manifest of manifests) {
      operations.push({ ...toApply(manifest, timeoutMs, "finish-step"), rejection: { pattern }, onlyIfPassing: true });
    }
  }
  return operations;
}
