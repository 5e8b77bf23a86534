import type { Requirements } from "../../plan/plan.ts";
import { UserError } from "../../util/errors.ts";
import type { Decoded } from "./fields.ts";
import type { StepFields } from "./schema.ts";

export async function toRequirements(
  { fields, at }: Decoded<StepFields>,
  envLabels: Record<string, string> = {},
): Promise<Requirements | undefined> {
  if (!fields.requires) return undefined;
  const { labels = {}, notLabels = {}, minNodes, realNodes, apis, kubernetesVersion, skip = "step" } = fields.requires;
  const isSet = ([key, value]: [string, string]) => Object.hasOwn(envLabels, key) && envLabels[key] === value;
  const missing = Object.entries(labels).find((label) => !isSet(label));
  const forbidden = Object.entries(notLabels).find(isSet);
  const unmet = missing
    ? `needs --env-label ${missing.join("=")}`
    : forbidden && `not with --env-label ${forbidden.join("=")}`;
  const requirements = { source: at("requires"), skip, unmet, minNodes, realNodes, apis };
  if (kubernetesVersion === undefined) return requirements;

  const { coerce, satisfies, validRange } = (await import("semver")).default;
  const range = kubernetesVersion.replaceAll(",", " ");
  if (!validRange(range)) {
    throw new UserError(
      `"${kubernetesVersion}" is not a range of versions, such as ">=1.30"`,
      at("requires", "kubernetesVersion"),
    );
  }
  // A vendor's suffix, as in v1.30.2-gke.100, would make it a pre-release.
  const accepts = (version: string) => satisfies(coerce(version) ?? "", range);
  return { ...requirements, kubernetesVersion: { text: kubernetesVersion, accepts } };
}
