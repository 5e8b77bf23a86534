// What this machine can run, and the remedy for what it cannot.
import { findEngines } from "../local/engine-images.ts";
import { namespaceRemedies } from "../local/namespace-remedies.ts";
import { nodeBinaryNames } from "../local/node/binaries.ts";
import { containerProblems, tunProblem } from "../local/node/requirements.ts";
import { NetworkNamespace } from "../operator/network/namespace.ts";
import { defaultKubernetesVersion, parseKubernetesVersion, platform } from "../process/binaries/catalog.ts";
import type { FindOptions } from "../process/binaries/find.ts";
import { findOnPath } from "../process/path.ts";
import { UserError } from "../util/errors.ts";
import { checkBinaries, type Findings, installableVersions } from "./binaries.ts";

export interface Capability extends Findings {
  name: string;
  /** The flag or field that asks for it. */
  usedBy: string;
  available: boolean;
}

export interface Diagnosis {
  platform: string;
  capabilities: Capability[];
  kubernetesVersions: { controlPlane: string; local: string };
}

const controlPlane = ["etcd", "kube-apiserver"] as const;
const local = [...controlPlane, "kube-controller-manager", "kube-scheduler"] as const;

async function isolationProblems(signal: AbortSignal): Promise<string[]> {
  try {
    await (await NetworkNamespace.create(signal)).close();
    return [];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const isRefusal = /^(unshare|nsenter|RTNETLINK)\b(?!,)/.test(error.message);
    const remedies = isRefusal ? namespaceRemedies(error.message) : [];
    return remedies.length > 0 ? remedies : [`${error.message}\nto do without, set isolateControllers: false`];
  }
}

// The engine is not asked whether it runs: that can start a daemon or a virtual machine.
function checkKind(): Findings {
  const [engine] = findEngines();
  const problems = [
    ...(findOnPath("kind")
      ? []
      : ["there is no kind on PATH\ninstall it: https://kind.sigs.k8s.io/docs/user/quick-start"]),
    ...(engine ? [] : ["there is no docker or podman on PATH\ninstall either"]),
  ];
  return { problems, notes: problems.length > 0 ? [] : [`with ${engine}, if that is running`] };
}

export async function diagnose(options: FindOptions & { signal: AbortSignal }): Promise<Diagnosis> {
  const version = parseKubernetesVersion(options.kubernetesVersion ?? defaultKubernetesVersion);
  const capabilities: Capability[] = [];
  const add = (name: string, usedBy: string, { problems, notes }: Findings) =>
    capabilities.push({ name, usedBy, available: problems.length === 0, problems, notes });
  /** One that rests on another is not checked until that one can run. */
  const addAfter = async (base: string, name: string, usedBy: string, check: () => Promise<Findings>) => {
    const isReady = capabilities.some((each) => each.name === base && each.available);
    add(name, usedBy, isReady ? await check() : { problems: [`it needs ${base}`], notes: [] });
  };
  const withBinaries = async (problems: string[], ...rest: Parameters<typeof checkBinaries>) => {
    const found = await checkBinaries(...rest);
    return { ...found, problems: [...problems, ...found.problems] };
  };

  add("a control plane", "--start-control-plane", await checkBinaries(controlPlane, controlPlane, options));
  await addAfter("a control plane", "simulated nodes", "--local", () =>
    checkBinaries(local, ["kube-controller-manager", "kube-scheduler"], options),
  );
  add("isolated controllers", "isolateControllers", { problems: await isolationProblems(options.signal), notes: [] });
  const problems = await containerProblems(options.signal);
  add(
    "real containers",
    "--containers",
    process.platform === "linux"
      ? await withBinaries(
          problems,
          [...local, ...nodeBinaryNames],
          ["kubelet", "containerd", "runc", "coredns"],
          options,
        )
      : { problems, notes: [] },
  );
  await addAfter("real containers", "a way out for pods", "--containers", () =>
    withBinaries([tunProblem() ?? []].flat(), ["pasta"], ["pasta"], options),
  );
  add("kind", "--start-kind", checkKind());
  add("Rego", "seatrial run", await checkBinaries(["opa"], ["opa"], options));
  const kubernetesVersions = {
    controlPlane: installableVersions("kube-apiserver", version),
    local: installableVersions("kube-controller-manager", version),
  };
  return { platform: platform(), capabilities, kubernetesVersions };
}
