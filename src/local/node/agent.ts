// The program that does for the node what add-ons and cgroups do elsewhere. It runs on the host, in the cluster's
// folder, and is given the range of the Services' addresses.
import { once } from "node:events";
import { createServer } from "node:http";
import { Client } from "../../kube/client.ts";
import { Connection } from "../../kube/connection/connection.ts";
import { loadAccess } from "../../kube/connection/kubeconfig.ts";
import { retry } from "../../kube/retry.ts";
import { sharedController } from "../../util/time.ts";
import { clusterFiles } from "../flags.ts";
import { Api } from "../simulator/api.ts";
import { runLoadBalancers } from "../simulator/load-balancers.ts";
import { createDefaultClass, runVolumes } from "../simulator/volumes.ts";
import { NodeHandle } from "./handle.ts";
import { createMirror } from "./images/mirror.ts";
import { loadBalancerPrefix, nodeFiles } from "./layout.ts";
import { enforceMemoryLimits } from "./memory-limits.ts";
import { createObjects } from "./objects.ts";
import { enforcePolicies } from "./policies.ts";
import { folderStorage } from "./storage.ts";

const setUpMs = 60_000;

const [serviceCIDR = "", offline] = process.argv.slice(2);
const folder = process.cwd();
const node = NodeHandle.find(folder);
if (!node) throw new Error("the node has ended");
const { signal } = sharedController();
// No proxy that the environment names could reach this machine's loopback.
const client = new Client(new Connection(loadAccess({ kubeconfig: clusterFiles.kubeconfig }), { env: {} }));
const api = new Api(client, signal, console.error);
const storage = folderStorage(node);

await retry(setUpMs, signal, (limit) =>
  Promise.all([createObjects(api, folder, serviceCIDR, limit), createDefaultClass(api, limit, storage)]),
);
runVolumes(api, () => {}, storage);
runLoadBalancers(api, loadBalancerPrefix);
enforceMemoryLimits(api, node);
await enforcePolicies(api, node);
await api.synced();
// The socket also says that the agent is ready.
const mirror = createMirror({ folder, offline: offline !== undefined, log: console.error, signal });
await once(createServer(mirror).listen(nodeFiles.mirror), "listening");
