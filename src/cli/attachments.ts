import type { AttachmentLoaders } from "../plan/attachments.ts";

/** The other formats whose files may be part of a kuttl step. */
export const attachments: AttachmentLoaders = {
  ".console.yaml": async (file, { directory, warn, strict }) => {
    const { toDialogueOperation } = await import("../formats/console/step.ts");
    return { operations: [toDialogueOperation(file, directory, warn, { strict })] };
  },
};
