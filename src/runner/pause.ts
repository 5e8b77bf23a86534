// Keeps a failed case's namespace, and says how to get into it.

import { Semaphore } from "../util/semaphore.ts";
import { shellJoin } from "../util/shell.ts";
import type { Connected } from "./connect.ts";
import type { Session } from "./session.ts";

/** What it gives says whether to keep the namespace for good. */
export function pauser({ emit, signal, ui }: Session, { local, kubeconfig, access }: Connected) {
  const cluster = kubeconfig === undefined ? [] : ["--kubeconfig", kubeconfig];
  const kubectl = ["kubectl", ...cluster, ...(local ? [] : ["--context", access.context])];
  const ending =
    local && !local.isKept && !local.howToStop
      ? "The cluster ends with the run, unless you pass --skip-cluster-delete."
      : "";
  const keyboard = new Semaphore(1);
  return (id: number, namespace: string) =>
    keyboard.hold(async () => {
      const waitForEnter = signal.aborted ? undefined : ui.waitForEnter;
      const lines = [
        `The namespace ${namespace} is kept. To look inside:`,
        `  ${shellJoin([...kubectl, "--namespace", namespace, "get", "all,events"])}`,
        waitForEnter ? "Press Enter to clean it up and go on, or Ctrl-C to stop and leave it." : ending,
      ];
      emit({ type: "case-paused", case: id, text: lines.join("\n").trimEnd() });
      return !(await waitForEnter?.(signal));
    });
}
