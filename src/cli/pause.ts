// --pause-on-failure: keeps a failed case's namespace, and says how to get into it.
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { RunOptions } from "../engine/scope.ts";
import { Semaphore } from "../util/semaphore.ts";
import { shellJoin } from "../util/shell.ts";
import type { Connected, Target } from "./connect.ts";
import type { Session } from "./session.ts";

export function pauseOnFailure(session: Session, { flags, local }: Target, { access }: Connected): RunOptions["pause"] {
  const kubeconfig = local?.kubeconfig ?? flags.kubeconfig;
  const cluster = kubeconfig === undefined ? [] : ["--kubeconfig", kubeconfig];
  const kubectl = ["kubectl", ...cluster, ...(local ? [] : ["--context", access.context])];
  const keyboard = new Semaphore(1);
  return (id, namespace) =>
    keyboard.hold(async () => {
      const isAsking = process.stdin.isTTY && !session.signal.aborted;
      const ending =
        local && !local.howToStop ? "The cluster ends with the run, unless you pass --skip-cluster-delete." : "";
      const lines = [
        `The namespace ${namespace} is kept. To look inside:`,
        `  ${shellJoin([...kubectl, "--namespace", namespace, "get", "all,events"])}`,
        isAsking ? "Press Enter to clean it up and go on, or Ctrl-C to stop and leave it." : ending,
      ];
      session.emit({ type: "case-paused", case: id, text: lines.join("\n").trimEnd() });
      if (!isAsking) return true;
      const input = createInterface({ input: process.stdin });
      const answers = ["line", "close"].map((event) =>
        once(input, event, { signal: session.signal }).then(() => event),
      );
      const answer = await session.whileStill(Promise.race(answers).catch(() => "interrupt"));
      input.close();
      return answer !== "line";
    });
}
