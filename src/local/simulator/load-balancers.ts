// Gives each LoadBalancer Service an address. Nothing answers at it unless a real node routes it.
import type { Informer } from "../../kube/informer.ts";
import { loadBalancerPrefix } from "../ranges.ts";
import { AddressPool } from "./addresses.ts";
import { type Api, core } from "./api.ts";
import type { ApiObject } from "./objects.ts";

interface Service extends ApiObject {
  spec: { type?: string; loadBalancerClass?: string; loadBalancerIP?: string };
  status?: { loadBalancer?: { ingress?: { ip?: string }[] } };
}

export function runLoadBalancers(api: Api, prefix = loadBalancerPrefix): void {
  const addresses = new AddressPool(prefix);
  const queue = api.queue("Service", async (name, namespace, signal) => {
    const service = services.get(name, namespace);
    // A class names the controller that is to do this.
    if (service?.spec.type !== "LoadBalancer" || service.spec.loadBalancerClass) return undefined;
    if (service.status?.loadBalancer?.ingress?.length) return undefined;
    const ip = service.spec.loadBalancerIP || addresses.addressOf(service.metadata.uid);
    await api.writeStatus(service, { loadBalancer: { ingress: [{ ip }] } }, signal);
    return undefined;
  });
  const services: Informer<Service> = api.inform<Service>(core("Service"), {
    onChange({ metadata, status }) {
      const ip = status?.loadBalancer?.ingress?.[0]?.ip;
      if (ip) addresses.hold(metadata.uid, ip);
      else queue.add(metadata);
    },
    onDelete: ({ metadata }) => addresses.release(metadata.uid),
  });
}
