import type { AttachmentLoaders } from "../plan/attachments.ts";

/** The other formats whose files may be part of a kuttl step. */
export function attachmentsFor({ offline, seed: chosen }: { offline?: boolean; seed?: string }): AttachmentLoaders {
  return {
    ".console.yaml": async (file, { directory, warn, seed }) => {
      const { toDialogueOperation } = await import("../formats/console/step.ts");
      return { operations: [toDialogueOperation(file, directory, warn, { seed: chosen, defaultSeed: seed })] };
    },
    ".rego": async (file, context) => {
      const [{ findOpa }, { toAttachment }] = await Promise.all([
        import("./rego/opa.ts"),
        import("../formats/rego/attachment.ts"),
      ]);
      return toAttachment(file, await findOpa({ offline, signal: context.signal }), context);
    },
  };
}
