// What a controller gets when it runs a command in a simulated pod, and what the run says of that.

import { getList, getPath, getString, type JsonMap } from "../data/json.ts";
import { refusalText, simulatedLabel } from "../data/simulated.ts";
import { retry } from "../kube/retry.ts";
import { suggestAnswer, toExecAnswers } from "../operator/exec-answers.ts";
import type { ExecHandler } from "../proxy/exec/serve.ts";
import { formatSource } from "../util/errors.ts";
import { shorten } from "../util/words.ts";
import { type Connected, hasSimulatedNodes } from "./connect.ts";
import type { Session } from "./session.ts";

const readMs = 30_000;
const maxLogged = 10_000;
const maxWarnings = 20;

/** Gives nothing for a cluster without simulated nodes. */
export async function cannedExec(name: string, session: Session, cluster: Connected): Promise<ExecHandler | undefined> {
  if (!(await hasSimulatedNodes(cluster))) return undefined;
  const { client } = cluster.clusters.own;
  const answers = await toExecAnswers(session.config.controllers ?? {});
  const suggested = new Set<string>();
  let answered = 0;

  return async (request, signal) => {
    const get = (kind: string, name = "", namespace?: string) =>
      retry(readMs, signal, (bounded) => client.get({ apiVersion: "v1", kind, name, namespace }, bounded));
    const pod = await get("Pod", request.pod, request.namespace);
    const node = pod && (await get("Node", getString(pod, "spec", "nodeName")));
    if (!pod || getString(node, "metadata", "labels", simulatedLabel) !== "true") return undefined;
    const container = request.container ?? getString(pod, "spec", "containers", 0, "name") ?? "";
    if (isLost(node)) return { refusal: `the node of the pod ${request.pod} is down` };
    if (!isRunning(pod, container)) return { refusal: `container "${container}" is not running` };

    const command = session.secrets.hideIn(request.command);
    const what = `${JSON.stringify(shorten(command, 500))} in ${container} of Pod ${request.namespace}/${request.pod}`;
    const answer = answers.find((one) => one.matches(request.command, request.pod, container));
    if (answer) {
      const origin = answer.source ? ` from ${formatSource(answer.source)}` : "";
      const last = ++answered === maxLogged ? "; no more answers are logged" : "";
      if (answered <= maxLogged)
        session.log(
          `${name} got a canned answer${origin}, with exit code ${answer.result.exitCode}, to ${what}${last}`,
        );
      return answer.result;
    }
    const advice = `to answer it, add to seatrial.yaml: exec: [${suggestAnswer(command, container)}]`;
    if (suggested.size < maxWarnings && !suggested.has(advice)) {
      suggested.add(advice);
      session.warn(`${name} cannot run ${what}, since its node is simulated\n${advice}`);
    }
    return { refusal: `exec ${refusalText}; ${advice}` };
  };
}

const isLost = (node?: JsonMap) =>
  getList(node, "status", "conditions").some(
    (one) => getString(one, "type") === "Ready" && getString(one, "status") === "Unknown",
  );

const isRunning = (pod: JsonMap, container: string) =>
  [...getList(pod, "status", "containerStatuses"), ...getList(pod, "status", "initContainerStatuses")].some(
    (one) => getString(one, "name") === container && getPath(one, "state", "running"),
  );
