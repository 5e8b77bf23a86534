// Which cluster a run uses.

import type { Warn } from "../util/errors.ts";
import { UserError } from "../util/errors.ts";
import { apiServerFlagsOf } from "./api-server-flags.ts";
import type { AccessOverrides, KubeOverrides, Overrides } from "./overrides.ts";
import type { ClusterConfig } from "./run-config.ts";
import type { MergedSuite } from "./test-suite.ts";

/** The fields have the overrides merged in. */
export function clusterConfig({ fields, at }: MergedSuite, overrides: Overrides, warn: Warn): ClusterConfig {
  const { cluster = {}, kube = {}, run, chainsaw } = overrides;
  const { containers, startControlPlane, attachControlPlaneOutput: attachOutput, loadImages = [] } = fields;
  if (containers && (startControlPlane || fields.local === false))
    throw new UserError("--containers is for the local cluster, and this run uses another", at("containers"));
  // The real node stands in for kind, so a suite that was written for kind runs as it is.
  const [local, startKIND] = containers ? [true, false] : [fields.local, fields.startKIND];
  if (cluster.loadImages && !containers && !startKIND)
    throw new UserError("--load-image needs a node that runs containers; add --containers");
  if (containers && fields.kindConfig) warn("the real node reads nothing of kind's config", at("kindConfig"));
  if (cluster.controlPlaneConfig) warn("--control-plane-config has no effect, as in kuttl");
  const { controlPlaneArgs = [] } = fields;
  const isOurServer = startControlPlane || local;
  if (controlPlaneArgs.length > 0 && !isOurServer)
    warn("controlPlaneArgs has no effect without --local or --start-control-plane", at("controlPlaneArgs"));
  if (startControlPlane && startKIND)
    throw new UserError("only one of --start-control-plane and --start-kind can be set", at("startKIND"));
  if (local && (startControlPlane || startKIND))
    throw new UserError("--local cannot be set with --start-control-plane, --start-kind or --unit", at("local"));
  if (attachOutput && !startControlPlane && !local)
    throw new UserError("--attach-control-plane-output needs --start-control-plane", at("attachControlPlaneOutput"));
  const common = { ...accessOf(overrides.access ?? {}, kube, warn), writeKubeconfig: run?.writeKubeconfig };
  if (chainsaw?.noCluster) return { ...common, type: "none", description: "no cluster" };
  const type = startKIND ? "kind" : startControlPlane ? "control-plane" : local && "local";
  if (!type) {
    if (cluster.nodes === undefined && cluster.kubernetesVersion === undefined) return { ...common, type: "existing" };
    throw new UserError("--nodes and --kubernetes-version are for a cluster that the run starts; add --local");
  }
  if (common.access.kubeconfig !== undefined || common.access.context !== undefined || common.kube) {
    const flag = type === "local" ? "--local" : `--start-${type}`;
    throw new UserError(`this run starts its own cluster; to use --kubeconfig or --context, pass ${flag}=false`);
  }
  const { nodes, serviceCIDR, kubernetesVersion, skipClusterDelete: keep } = fields;
  if (startKIND && kubernetesVersion) warn("kind takes its Kubernetes version from its own config");
  const images = [...(fields.kindContainers ?? []), ...loadImages];
  const real = containers ? { containers, images, isClosed: fields.isolateControllers } : {};
  const kind = {
    name: fields.kindContext || "kind",
    config: fields.kindConfig || undefined,
    containers: images,
    nodeCache: fields.kindNodeCache ?? false,
    verbosity: cluster.kindVerbosity ?? 0,
  };
  const flags = isOurServer ? apiServerFlagsOf(controlPlaneArgs, at, warn) : [];
  const apiServerFlags = flags.length > 0 ? flags : undefined;
  return { ...common, type, keep, apiServerFlags, nodes, serviceCIDR, kubernetesVersion, attachOutput, kind, ...real };
}

function accessOf(access: AccessOverrides, overrides: KubeOverrides, warn: Warn) {
  const {
    cluster,
    user,
    requestTimeout,
    namespace: _unused,
    context = access.context,
    as = access.as,
    ...kube
  } = overrides;
  if (cluster !== undefined || user !== undefined)
    throw new UserError("--kube-cluster and --kube-user are not supported; name a context with --kube-context");
  if (requestTimeout) warn("--kube-request-timeout has no effect: each operation has its own timeout");
  return { access: { ...access, context, as }, kube: Object.keys(kube).length > 0 ? kube : undefined };
}
