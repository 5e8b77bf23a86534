// The webhooks that one controller serves: its certificate and port, and the cluster's configurations that call it.
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "node:tls";
import { getKey, getList, isMap, type JsonMap } from "../../data/json.ts";
import { formatObject, isCrd, kindOf, nameOf, type Query, queryFor } from "../../data/objects.ts";
import { apply } from "../../kube/apply.ts";
import { retry } from "../../kube/retry.ts";
import { loopback } from "../../local/ports.ts";
import type { Controller, Webhooks } from "../../plan/controllers.ts";
import { privateDirectory } from "../../process/reaper.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import type { OperatorContext } from "../context.ts";
import { type HeldPort, holdFreePort } from "../held-port.ts";
import type { Probe } from "../probes.ts";
import { awaitCanary, type Serving } from "./canary.ts";
import { Changes } from "./changes.ts";
import {
  conversionClientOf,
  conversionRestoring,
  hooksOf,
  isAdmissionConfiguration,
  isServedBy,
  localConversion,
  redirectHook,
} from "./client-config.ts";

interface Configuration {
  object: JsonMap;
  source?: Source;
  /** Whether all its webhooks are this controller's, whatever they name. */
  isWhole: boolean;
}

const requestMs = 30_000;

export class ServedWebhooks {
  readonly #controller: Controller;
  readonly #webhooks: Webhooks;
  readonly #context: OperatorContext;
  readonly #changes: Changes;
  /** By kind and name. They wait until the controller serves, or they would refuse the set-up's own requests. */
  readonly #intercepted = new Map<string, JsonMap>();
  readonly #converted = new Set<string>();
  #opened: Promise<Serving & { port: number }> | undefined;
  #held: HeldPort | undefined;

  constructor(controller: Controller, webhooks: Webhooks, context: OperatorContext) {
    this.#controller = controller;
    this.#webhooks = webhooks;
    this.#context = context;
    this.#changes = new Changes(context);
  }

  claims(manifest: JsonMap): boolean {
    const { services, convert } = this.#webhooks;
    if (isCrd(queryFor(manifest))) {
      return convert.includes(nameOf(manifest)) || isServedBy(services, conversionClientOf(manifest));
    }
    if (!isAdmissionConfiguration(manifest)) return false;
    return this.#configurations.has(formatObject(manifest)) || hooksOf(manifest).some((hook) => this.#serves(hook));
  }

  /** For a manifest that it claims. Gives what to apply now, if anything. */
  async intercept(manifest: JsonMap): Promise<JsonMap | undefined> {
    if (isAdmissionConfiguration(manifest)) {
      this.#intercepted.set(formatObject(manifest), manifest);
      return undefined;
    }
    const { signal } = this.#context;
    const conversion = localConversion(manifest, await this.#open(signal));
    const query = queryFor(manifest);
    this.#changes.note(query, conversionRestoring(await this.#get(query, signal)));
    this.#converted.add(nameOf(manifest));
    const spec = getKey(manifest, "spec");
    return { ...manifest, spec: { ...(isMap(spec) ? spec : {}), conversion } };
  }

  /** Gives the variables that tell the controller how to serve. */
  async beforeStart(signal: AbortSignal): Promise<Record<string, string>> {
    const { port, key, certificate, authority } = await this.#open(signal);
    for (const name of this.#webhooks.convert) if (!this.#converted.has(name)) await this.#convertLive(name, signal);
    if (this.#configurations.size + this.#converted.size === 0) {
      throw new UserError(
        "it has webhooks, but no configuration or CRD of crdDir or manifestDirs calls it; " +
          "name them with webhooks.manifests or webhooks.convert",
      );
    }
    const temporary = privateDirectory("controller");
    // Where controller-runtime looks unless told otherwise.
    const folder = join(temporary, "k8s-webhook-server", "serving-certs");
    mkdirSync(folder, { recursive: true });
    for (const [name, content] of Object.entries({ "tls.key": key, "tls.crt": certificate, "ca.crt": authority })) {
      writeFileSync(join(folder, name), content, { mode: 0o600 });
    }
    await this.#held?.release();
    const ownPort = this.#webhooks.port ?? port;
    const { network, clusterNetwork } = this.#context;
    await network?.publish(port, ownPort);
    // The API server calls that port on its own loopback, unless the controller is there to answer.
    if (network !== clusterNetwork || port !== ownPort) await clusterNetwork?.admit(port);
    return { TMPDIR: temporary, WEBHOOK_HOST: loopback, WEBHOOK_PORT: String(ownPort), WEBHOOK_CERT_DIR: folder };
  }

  /** Trusting only our own authority, it cannot mistake another program on the port for the controller. */
  readonly probe: Probe = {
    goal: "its webhook server, with the certificate in $WEBHOOK_CERT_DIR, on $WEBHOOK_PORT or webhooks.port",
    check: async (signal) => {
      const { port, authority } = await this.#open(signal);
      const socket = connect({ host: loopback, port, ca: authority }).on("error", () => {});
      await once(socket, "secureConnect", { signal }).finally(() => socket.destroySoon());
    },
  };

  /** Resolves once the API server calls the admission webhooks. */
  async install(signal: AbortSignal): Promise<void> {
    const serving = await this.#open(signal);
    const configurations = [...this.#configurations.values()];
    for (const { object, source, isWhole } of configurations) {
      const webhooks = hooksOf(object).map((hook) =>
        isWhole || this.#serves(hook) ? redirectHook(hook, serving) : hook,
      );
      await this.#put(object, webhooks, signal).catch((error) => {
        if (!(error instanceof UserError)) throw error;
        throw new UserError(`cannot apply ${formatObject(object)}: ${error.message}`, source);
      });
    }
    for (const kind of new Set(configurations.map(({ object }) => kindOf(object)))) {
      await awaitCanary(kind, serving, this.#context, signal);
    }
    const served = `${count(configurations.length, "webhook configuration")} and ${count(this.#converted.size, "CRD")}`;
    this.#context.log(`${served} call the controller ${this.#controller.name} on port ${serving.port}`);
  }

  /** Never rejects, and is safe to repeat. */
  async withdraw(): Promise<void> {
    await this.#changes.undo();
    await this.#held?.release();
  }

  /** By kind and name. The set-up's copy replaces one of `webhooks.manifests`. */
  get #configurations(): Map<string, Configuration> {
    const all = new Map<string, Configuration>();
    for (const one of this.#webhooks.configurations) all.set(formatObject(one.object), { ...one, isWhole: true });
    for (const [key, object] of this.#intercepted) all.set(key, { object, isWhole: all.has(key) });
    return all;
  }

  #serves(hook: JsonMap): boolean {
    return isServedBy(this.#webhooks.services, getKey(hook, "clientConfig"));
  }

  /** Comes before any change to the cluster's own webhooks, so that a cluster which cannot reach us keeps them. */
  #open(signal: AbortSignal): Promise<Serving & { port: number }> {
    this.#opened ??= (async () => {
      const { createAuthority } = await import("../../local/pki.ts");
      const authority = await createAuthority("seatrial-webhooks");
      const serving = { ...(await authority.issueServer(["localhost", loopback])), authority: authority.certificate };
      await awaitCanary("MutatingWebhookConfiguration", serving, this.#context, signal);
      // An isolated controller's fixed port is published on a free one.
      if (this.#webhooks.port && !this.#context.network) return { ...serving, port: this.#webhooks.port };
      this.#held = await holdFreePort();
      return { ...serving, port: this.#held.port };
    })();
    return this.#opened;
  }

  async #put(configuration: JsonMap, webhooks: JsonMap[], signal: AbortSignal): Promise<void> {
    const query = queryFor(configuration);
    const earlier = await this.#get(query, signal);
    this.#changes.note(query, earlier && { webhooks: getList(earlier, "webhooks") });
    // Of one that was there before, we change only what we put back.
    const changed = { ...configuration, ...(earlier && { metadata: { name: nameOf(earlier) } }), webhooks };
    await apply(this.#context.client, changed, { namespace: "", timeoutMs: requestMs, signal });
  }

  /** For a CRD that a command installed. */
  async #convertLive(name: string, signal: AbortSignal): Promise<void> {
    const query = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", name };
    const crd = await this.#get(query, signal);
    if (!crd) throw new UserError(`webhooks.convert names ${name}, but the cluster has no such CRD`);
    this.#changes.note(query, conversionRestoring(crd));
    const patch = { spec: { conversion: localConversion(crd, await this.#open(signal)) } };
    await retry(requestMs, signal, (bounded) => this.#context.client.patch(query, patch, { signal: bounded }));
    this.#converted.add(name);
  }

  #get(query: Query, signal: AbortSignal): Promise<JsonMap | undefined> {
    return retry(requestMs, signal, (bounded) => this.#context.client.get(query, bounded));
  }
}
