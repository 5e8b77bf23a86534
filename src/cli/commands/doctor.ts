// `doctor`.
import { type Capability, diagnose } from "../../doctor/doctor.ts";
import { exitCodes } from "../exit.ts";
import { printer } from "../printer.ts";

function linesOf({ name, usedBy, available, problems, notes }: Capability): string[] {
  const details = available ? notes : problems.flatMap((problem) => problem.replaceAll("\n", "\n  ").split("\n"));
  return [`${available ? "yes" : "no "}  ${name} (${usedBy})`, ...details.map((line) => `     ${line}`)];
}

export async function doctor({ json, kubernetesVersion }: { json?: boolean; kubernetesVersion?: string }) {
  const found = await diagnose({ kubernetesVersion, signal: new AbortController().signal });
  const { controlPlane, local } = found.kubernetesVersions;
  if (json) printer.writeJson(JSON.stringify(found, null, 2));
  else {
    printer.print([
      `This machine (${found.platform}) can run:`,
      ...found.capabilities.flatMap(linesOf),
      "",
      `Kubernetes versions that can be installed: ${local}`,
      ...(controlPlane === local ? [] : [`  for a control plane alone: ${controlPlane}`]),
    ]);
  }
  // The rest is optional, and few machines have all of it.
  const hasLocal = found.capabilities.some(({ usedBy, available }) => usedBy === "--local" && available);
  return hasLocal ? exitCodes.passed : exitCodes.failed;
}
