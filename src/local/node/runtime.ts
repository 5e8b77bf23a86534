// Starts containerd, and proves that it can run a container on this machine.
import { messageOf, UserError } from "../../util/errors.ts";
import type { Components } from "../components.ts";
import type { NodeHandle } from "./handle.ts";
import { sandboxImage, writeSandboxImage } from "./sandbox-image.ts";
import { snapshotters } from "./settings.ts";

/** A user namespace may mount overlayfs from Linux 5.11, and not on every file system, such as a container's own. */
export function chooseSnapshotter(node: NodeHandle, signal?: AbortSignal): Promise<string> {
  const trial = `cd "$(mktemp -d)" && mkdir lower upper work merged &&
    unshare --mount mount -t overlay -o userxattr,lowerdir=lower,upperdir=upper,workdir=work overlay merged`;
  return node.run(["sh", "-c", trial], { signal }).then(
    () => snapshotters[0],
    () => snapshotters[1],
  );
}

export async function startRuntime(node: NodeHandle, components: Components, signal?: AbortSignal): Promise<void> {
  const config = `/etc/containerd/${node.record.snapshotter}.toml`;
  await components.launch("containerd", ...node.inNode("containerd", ["--config", config]));
  const archive = await writeSandboxImage(node.folder, signal);
  await components.waitFor("containerd", async (limit) => {
    await node.run(["test", "-S", "/run/containerd/containerd.sock"], { signal: limit });
  });
  try {
    await node.ctr(["images", "import", "-"], archive, signal);
    await node.ctr(
      ["run", "--rm", "--null-io", "--cgroup=", "--cpu-shares=0", sandboxImage, "trial", "sleep", "0"],
      undefined,
      signal,
    );
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`this machine cannot run a container: ${messageOf(error)}`);
  }
}
