import { codeOf, messageOf, UserError } from "../../util/errors.ts";

/** A request got no complete answer. */
export class TransportError extends UserError {
  /** The request may have reached the server. */
  readonly sent: boolean;
  /** Trying again cannot help. */
  readonly permanent: boolean;

  constructor(message: string, { sent = false, permanent = false } = {}) {
    super(message);
    this.sent = sent;
    this.permanent = permanent;
  }
}

/** The request can be sent again at once, with no risk of taking effect twice. */
export class ReplayableError extends TransportError {}

export function closedError(server: string, sent = false): TransportError {
  return new TransportError(`the connection to ${server} was closed`, { sent, permanent: true });
}

const plainCauses: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  ECONNRESET: "connection closed by the other side",
  EPIPE: "connection closed by the other side",
  ENOTFOUND: "no such host",
  EAI_AGAIN: "the host's name could not be looked up",
  EHOSTUNREACH: "no route to the host",
  ENETUNREACH: "no route to the network",
  ETIMEDOUT: "connection timed out",
  ERR_SSL_WRONG_VERSION_NUMBER: "it does not speak TLS",
  ERR_SSL_PACKET_LENGTH_TOO_LONG: "it does not speak TLS",
};

export function causeOf(error: unknown): string {
  const plain = plainCauses[codeOf(error) ?? ""];
  if (plain) return plain;
  // OpenSSL's `message` cites its source code, and `reason` is the readable part.
  if (error instanceof Error && "library" in error && "reason" in error) return `TLS: ${error.reason}`;
  return messageOf(error);
}

/** The handshake failed because of a certificate or a protocol mismatch, so a retry cannot help. */
export function isTlsRefusal(error: unknown): boolean {
  const refusal =
    /^ERR_SSL_.*(CERTIFICATE|UNKNOWN_CA|ACCESS_DENIED|HANDSHAKE_FAILURE|VERSION|PROTOCOL|LENGTH_TOO_LONG)/;
  return refusal.test(codeOf(error) ?? "");
}
