// The API server learns of webhook configurations by a watch, a moment after it stores them, and tells nobody when.
// But it learns in order: once it calls a webhook of ours that came later, it has all the earlier ones of that kind.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { getString, type JsonMap } from "../../data/json.ts";
import { queryFor } from "../../data/objects.ts";
import { apply } from "../../kube/apply.ts";
import { parseOrNull } from "../../kube/errors.ts";
import type { KeyAndCertificate } from "../../local/pki.ts";
import { loopback } from "../../local/ports.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { Backoff, formatDuration, sleep, TimeoutError, withTimeout } from "../../util/time.ts";
import type { OperatorContext } from "../context.ts";
import { Changes } from "./changes.ts";
import { localClientConfig } from "./client-config.ts";

export interface Serving extends KeyAndCertificate {
  authority: string;
}

const hookName = "canary.seatrial.invalid";
const retryForMs = 30_000;

/** Resolves once the API server has called this machine. `kind` is that of a webhook configuration. */
export async function awaitCanary(kind: string, serving: Serving, context: OperatorContext, signal: AbortSignal) {
  let wasCalled = false;
  const server = createServer({ key: serving.key, cert: serving.certificate }, async (request, response) => {
    const uid = getString(parseOrNull(await text(request).catch(() => "")), "request", "uid");
    wasCalled ||= uid !== undefined;
    const review = { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", response: { uid, allowed: true } };
    response.setHeader("content-type", "application/json").end(JSON.stringify(review));
  });
  await once(server.listen(0, loopback), "listening");
  const changes = new Changes(context);
  try {
    const { port } = server.address() as AddressInfo;
    await context.clusterNetwork?.admit(port);
    // Mutating webhooks are called in the order of their names, and a user's might refuse our request.
    const name = `0-seatrial-canary-${randomBytes(4).toString("hex")}`;
    const canary = configuration(kind, name, localClientConfig({ port, authority: serving.authority }, "/"));
    changes.note(queryFor(canary));
    await apply(context.client, canary, { namespace: "", timeoutMs: retryForMs, signal });
    await provoke(name, () => wasCalled, context, signal);
  } finally {
    await changes.undo();
    server.close().closeAllConnections();
  }
}

/** It matches only the request that `provoke` makes. */
function configuration(kind: string, name: string, clientConfig: JsonMap): JsonMap {
  const rule = { apiGroups: ["scheduling.k8s.io"], apiVersions: ["v1"], resources: ["priorityclasses"] };
  const hook = {
    name: hookName,
    clientConfig,
    rules: [{ ...rule, operations: ["CREATE"] }],
    objectSelector: { matchLabels: { [hookName]: name } },
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
  };
  return { apiVersion: "admissionregistration.k8s.io/v1", kind, metadata: { name }, webhooks: [hook] };
}

async function provoke(name: string, wasCalled: () => boolean, { client }: OperatorContext, parent: AbortSignal) {
  const path = "/apis/scheduling.k8s.io/v1/priorityclasses?dryRun=All";
  const body = { metadata: { name, labels: { [hookName]: name } }, value: 0 };
  let refusal = "";
  try {
    await withTimeout(retryForMs, parent, async (signal) => {
      for (const backoff = new Backoff(5, 200); ; await sleep(backoff.next(), signal)) {
        refusal = await client.send("POST", path, { body, signal }).then(() => "", messageOf);
        if (wasCalled()) return;
        if (!refusal.includes(`failed calling webhook "${hookName}"`)) continue;
        throw new UserError(
          `the API server cannot reach ${loopback} of this machine, where the webhooks are served. It must run here, ` +
            `outside any container, as with --local or --start-control-plane. It said: ${refusal}`,
        );
      }
    });
  } catch (error) {
    if (parent.aborted || !(error instanceof TimeoutError)) throw error;
    const reason = refusal || "its admission plugins for webhooks may be turned off";
    throw new UserError(`the API server called no new webhook in ${formatDuration(retryForMs)}: ${reason}`);
  }
}
