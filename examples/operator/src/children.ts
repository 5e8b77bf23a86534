// What a Website should have.
import type { V1ClusterRole, V1Deployment, V1ObjectMeta, V1Service } from "@kubernetes/client-node";
import { planted } from "./bugs.ts";
import { type Website, websiteKind } from "./website.ts";

/** Its value is the name of the Website. */
export const websiteLabel = "example.com/website";

const labelsFor = (site: Website) => ({ [websiteLabel]: site.metadata.name });

/** The owner reference has the garbage collector delete the child with its Website. */
function ownedBy(site: Website): V1ObjectMeta {
  const { name, namespace, uid } = site.metadata;
  return {
    name,
    namespace,
    labels: labelsFor(site),
    ownerReferences: [{ ...websiteKind, name, uid, controller: true }],
  };
}

export function deploymentFor(site: Website): V1Deployment {
  // No registry has this tag, and the simulated node knows as much.
  const image = planted("wrong-image") ? "nginx:seatrial-image-pull" : site.spec.image;
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: ownedBy(site),
    spec: {
      replicas: site.spec.replicas,
      selector: { matchLabels: labelsFor(site) },
      template: { metadata: { labels: labelsFor(site) }, spec: { containers: [{ name: "web", image }] } },
    },
  };
}

export function serviceFor(site: Website): V1Service {
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: ownedBy(site),
    spec: { selector: labelsFor(site), ports: [{ name: "http", port: 80 }] },
  };
}

/** A cluster-scoped object cannot have an owner in a namespace, so removing this one takes a finalizer. */
export function viewerRoleFor(site: Website): V1ClusterRole {
  const { name, namespace } = site.metadata;
  return {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRole",
    metadata: { name: `website-viewer:${namespace}:${name}` },
    rules: [{ apiGroups: ["example.com"], resources: ["websites"], resourceNames: [name], verbs: ["get"] }],
  };
}
