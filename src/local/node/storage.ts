// Volumes that are folders of the node, as kind's are. They are made and removed from within it, where a link that a
// pod has left leads nowhere on the host.
import type { Storage } from "../simulator/volumes.ts";
import type { NodeHandle } from "./handle.ts";
import { volumeDirectory } from "./layout.ts";

export function folderStorage(node: NodeHandle): Storage {
  const pathOf = (name: string) => `${volumeDirectory}/${name}`;
  return {
    provisioner: "rancher.io/local-path",
    async create(name, { spec }, signal) {
      if (spec.volumeMode === "Block") throw new Error("this node has no block devices");
      await node.run(["mkdir", "-p", "-m", "777", pathOf(name)], { signal });
      return { hostPath: { path: pathOf(name), type: "Directory" } };
    },
    owns: ({ metadata, spec }) => spec.hostPath?.path === pathOf(metadata.name),
    async remove(name, signal) {
      await node.run(["rm", "-rf", pathOf(name)], { signal });
    },
  };
}
