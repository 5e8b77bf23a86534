// Makes the cluster agree with one Website. It asks what is, never what changed, so it is safe to run at any time.
import { isDeepStrictEqual } from "node:util";
import { planted } from "./bugs.ts";
import { deploymentFor, serviceFor, viewerRoleFor } from "./children.ts";
import { apply, readWebsite, remove, setFinalizers, setStatus } from "./cluster.ts";
import { statusFor } from "./status.ts";
import type { Website } from "./website.ts";

const finalizer = "example.com/viewer-role";

export async function reconcile(key: string): Promise<void> {
  const [namespace = "", name = ""] = key.split("/");
  const site = await readWebsite(namespace, name);
  if (!site) return;
  const { finalizers = [], deletionTimestamp } = site.metadata;
  if (deletionTimestamp) return finalizers.includes(finalizer) ? finalize(key, site) : undefined;

  // First, so that the role never exists without it.
  if (!finalizers.includes(finalizer)) await setFinalizers(site, [...finalizers, finalizer]);
  const skipsService = planted("no-restore") && site.status !== undefined;
  const [deployment] = await Promise.all([
    apply(deploymentFor(site)),
    apply(viewerRoleFor(site)),
    skipsService ? undefined : apply(serviceFor(site)),
  ]);

  const status = statusFor(site, deployment);
  if (isDeepStrictEqual(status, site.status) || (planted("stale-status") && site.status)) return;
  await setStatus(site, status);
  console.log(`${key}: generation ${status.observedGeneration}, ${status.conditions[0]?.message}`);
}

async function finalize(key: string, site: Website): Promise<void> {
  if (!planted("leak")) await remove(viewerRoleFor(site));
  console.log(`${key}: cleaned up`);
  if (planted("stuck-finalizer")) return;
  const others = site.metadata.finalizers?.filter((one) => one !== finalizer);
  await setFinalizers(site, others ?? []);
}
