import type { ConsoleTarget } from "../../plan/dialogue.ts";
import type { DialogueEnvironment, Transport } from "./transport.ts";

/** Loads only the transport that is asked for: some are native modules. */
export async function transportFor(target: ConsoleTarget, environment: DialogueEnvironment): Promise<Transport> {
  switch (target.type) {
    case "tcp":
    case "telnet":
      return (await import("./tcp.ts")).tcpTransport(target);
    case "serial":
      return (await import("./serial.ts")).serialTransport(target);
    case "ssh":
      return (await import("./ssh.ts")).sshTransport(target);
    case "program":
      return (await import("./program.ts")).programTransport(target.command, environment);
    case "pod":
      return (await import("./pod.ts")).podTransport(target, await environment.cluster());
  }
}
