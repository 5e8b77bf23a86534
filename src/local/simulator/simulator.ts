// Stands in for the kubelets, a volume provisioner and a load balancer. It knows the cluster only through its API.

import { isDeepStrictEqual } from "node:util";
import { getString } from "../../data/json.ts";
import { Client } from "../../kube/client.ts";
import { Connection } from "../../kube/connection/connection.ts";
import { loadAccess } from "../../kube/connection/kubeconfig.ts";
import { retry } from "../../kube/retry.ts";
import { sharedController, unlessAborted } from "../../util/time.ts";
import { Api, core } from "./api.ts";
import { Events } from "./events.ts";
import { Faults } from "./faults/faults.ts";
import { runLoadBalancers } from "./load-balancers.ts";
import { isDown, registerNodes, runNodes } from "./nodes.ts";
import { type ApiObject, type Pod, typed } from "./objects.ts";
import { type EndpointKeys, serveEndpoint } from "./pods/endpoint.ts";
import { Kubelet } from "./pods/kubelet.ts";
import { SimulatedRuntime } from "./pods/simulated-runtime.ts";
import { Refusals } from "./refusals.ts";
import { createDefaultClass, runVolumes } from "./volumes.ts";

export interface SimulatorOptions {
  kubeconfig: string;
  nodes: number;
  keys: EndpointKeys;
  log(line: string): void;
  /** Aborts the start only. */
  signal?: AbortSignal;
}

const setUpMs = 60_000;

/** Gives the function that stops it. */
export async function startSimulator(options: SimulatorOptions): Promise<() => void> {
  // No proxy that the environment names could reach this machine's loopback.
  const connection = new Connection(loadAccess({ kubeconfig: options.kubeconfig }), { env: {} });
  const lifetime = sharedController();
  const stop = () => {
    lifetime.abort(new Error("the simulator has stopped"));
    connection.close();
  };
  try {
    await unlessAborted(run(new Api(new Client(connection), lifetime.signal, options.log), options), options.signal);
    return stop;
  } catch (error) {
    stop();
    throw error;
  }
}

async function run(api: Api, options: SimulatorOptions): Promise<void> {
  const { client, signal } = api;
  const [version] = await retry(setUpMs, signal, (limit) =>
    Promise.all([
      client.send("GET", "/version", { signal: limit }),
      registerNodes(api, options.nodes, limit),
      createDefaultClass(api, limit),
    ]),
  );
  const runtime = new SimulatedRuntime((pod, container) => faults.settings(pod, container));
  const findPod = async (name: string, namespace: string) => {
    // The caller may have seen the pod start before our watch has.
    const object = await client.get(core("Pod", name, namespace), signal);
    const pod = object && typed<Pod>(object);
    const node = nodes.get(pod?.spec.nodeName ?? "");
    if (node && isDown(node)) throw new Error(`the node ${node.metadata.name} is down (an injected fault)`);
    return node && pod;
  };
  const refusals = new Refusals(api);
  const kubeletPort = await serveEndpoint({ keys: options.keys, runtime, refusals, findPod, signal });

  const events = new Events(api);
  const facts = { kubeletPort, kubeletVersion: getString(version, "gitVersion") ?? "" };
  const nodes = runNodes(api, events, facts, ({ metadata }) =>
    kubelet.wake(kubelet.pods().filter(({ spec }) => spec.nodeName === metadata.name)),
  );
  const namespaces = api.inform<ApiObject>(core("Namespace"), {
    onChange({ metadata }, before) {
      if (!isDeepStrictEqual(metadata.annotations, before?.metadata.annotations))
        kubelet.wake(kubelet.pods(metadata.name));
    },
  });
  const faults: Faults = new Faults(api, namespaces, () => kubelet.wake(kubelet.pods()));
  const claims = runVolumes(api, ({ metadata }) => kubelet.wakeWaiting(metadata.namespace));
  const kubelet: Kubelet = new Kubelet({ api, events, faults, refusals, runtime, nodes, claims });
  runLoadBalancers(api);
  await api.synced();
  await kubelet.start();
}
