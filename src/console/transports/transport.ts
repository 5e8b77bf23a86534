import type { Client } from "../../kube/client.ts";
import { UserError } from "../../util/errors.ts";

/** One way to reach a device, which may be opened again after a reboot. */
export interface Transport {
  /** Such as `telnet 10.0.0.1:23`. */
  description: string;
  /**
   * - `serial`: the device cannot tell that we came, so it needs an Enter to show itself.
   * - `telnet` and `session`: each connection is greeted. On telnet, IGNORE_STATES also hangs up.
   * - `program`: when the line ends, so has the thing under test.
   */
  kind: "serial" | "telnet" | "session" | "program";
  /** Rejects with a UserError. `signal` bounds only the opening. */
  open(listener: Listener, signal: AbortSignal): Promise<Channel>;
}

export interface Listener {
  onData(bytes: Uint8Array): void;
  /** `reason` is a clause, such as "the server closed the connection". */
  onClose(reason: string): void;
}

export interface Channel {
  /** What the Enter key sends. */
  ending: string;
  /** Resolves when the bytes have left us. */
  write(bytes: Uint8Array): Promise<void>;
  close(): void | Promise<void>;
}

/** What a dialogue's transport and local commands run with. */
export interface DialogueEnvironment {
  directory: string;
  /** Added to the environment of local programs. */
  env: Record<string, string>;
  /** Asked for only by a dialogue that needs one. */
  cluster(): Promise<{ client: Client; namespace: string }>;
}

/** Wide, so that echoes do not wrap, and tall, so that pagers seldom stop. */
export const terminal = { name: "vt100", columns: 500, rows: 200 };

export function writeTo(
  stream: { write(bytes: Uint8Array, done: (error?: Error | null) => void): unknown },
  bytes: Uint8Array,
): Promise<void> {
  return new Promise((resolve, reject) => void stream.write(bytes, (error) => (error ? reject(error) : resolve())));
}

/** A failure to connect that a retry cannot fix. */
export class PermanentError extends UserError {}
