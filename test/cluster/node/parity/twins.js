// Does the same to a pod on the real node and to one on a simulated node, and compares what becomes of them.
import { expect, vi } from "vitest";
import { Informer } from "../../../../src/kube/informer.ts";
import { injected, Space } from "../../local/support.js";
import { normalEvents, normalStatus } from "./normalise.js";

const patiently = (check) => vi.waitFor(check, { timeout: 180_000, interval: 250 });

// Now and then a kubelet removes a dead container before it has reported how that ended, and then makes a status up.
const isLost = (status) => JSON.stringify(status ?? {}).includes("The container used to be Running");

/** A namespace on one cluster, with every status that its pods have had. */
export class Side extends Space {
  #statuses = new Map();
  #closed = new AbortController();

  async watch(namespace) {
    this.namespace = namespace;
    await this.open();
    const nodes = await this.list("Node");
    this.node = nodes.find(({ metadata }) => metadata.name === "simulated-1") ?? nodes[0];
    const { signal } = this.#closed;
    const note = ({ metadata, status }) =>
      this.#statuses.set(metadata.name, [...this.statusesOf(metadata.name), status]);
    const pods = new Informer(this.client, this.query("Pod"), { keep: (pod) => pod, onChange: note, signal });
    this.events = new Informer(this.client, this.query("Event"), { keep: (event) => event, signal });
    await Promise.all([pods.synced, this.events.synced]);
    return this;
  }

  statusesOf = (name) => this.#statuses.get(name) ?? [];
  eventsOf = (name) => this.events.list().filter(({ involvedObject }) => involvedObject.name === name);

  async end() {
    this.#closed.abort();
    await this.delete("Namespace", this.namespace).finally(this.close);
  }
}

export class Twins {
  constructor(name, real, simulated) {
    Object.assign(this, { name, real, simulated });
  }

  /** Another pair, for a scenario with two pods. */
  other = (suffix) => new Twins(`${this.name}-${suffix}`, this.real, this.simulated);

  onBoth = (act) => Promise.all([this.real, this.simulated].map(act));

  /** `settings` tell the simulator what the commands do. `pinned` gives the pod its `nodeName`. */
  create({ pinned, settings, metadata, ...spec }) {
    return this.onBoth((side) =>
      side.create("Pod", {
        metadata: { name: this.name, annotations: injected(settings), ...metadata },
        spec: { nodeName: pinned ? side.node.metadata.name : undefined, ...spec },
      }),
    );
  }

  /** A shell that is signalled before it has set its trap would end in another way. It prints once it has. */
  async untilTrapped() {
    const {
      initContainerStatuses = [],
      containerStatuses = [],
      ephemeralContainerStatuses = [],
    } = this.real.statusesOf(this.name).at(-1);
    for (const { name, state } of [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses]) {
      if (state.running)
        await patiently(async () => expect(await this.real.logs(this.name, `container=${name}`)).toBe("up\n"));
    }
  }

  async patch(body, subresource) {
    await this.untilTrapped();
    await this.onBoth((side) => side.patch("Pod", this.name, body, { subresource }));
  }

  async delete() {
    await this.untilTrapped();
    await this.onBoth((side) => side.delete("Pod", this.name));
  }

  /** Waits until the latest statuses that are `reached` agree, and the Events do, with one of the reason `event`. */
  agree(reached, options = {}) {
    const view = (side) => {
      const statuses = side.statusesOf(this.name);
      const status = statuses.findLast((one) => reached(one) && !isLost(one));
      return {
        isReached: status !== undefined,
        status: normalStatus(status ?? statuses.at(-1) ?? {}, options),
        events: normalEvents(side.eventsOf(this.name)),
      };
    };
    return patiently(() => {
      if (!view(this.real).isReached && isLost(this.real.statusesOf(this.name).at(-1)))
        return expect(view(this.simulated)).toMatchObject({ isReached: true, events: view(this.real).events });
      expect(view(this.simulated)).toEqual(view(this.real));
      expect(view(this.real)).toMatchObject({ isReached: true });
      if (options.event) expect(view(this.real).events.join()).toContain(` ${options.event}: `);
    });
  }
}
