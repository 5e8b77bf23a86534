// The fault proxy, in front of one of the shared clusters.
import { adminOptions } from "./api.js";
import { startProxy } from "./faults/proxy.js";

export { answer, faults, when } from "./faults/proxy.js";

export const startFaultProxy = (cluster, rules) => startProxy(adminOptions(cluster), rules);
