// Opens sockets to one API server: TCP, then the proxy's tunnel, then TLS.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { isIP, type Socket } from "node:net";
import { connect as connectTls, createSecureContext, type SecureContext } from "node:tls";
import { codeOf, messageOf } from "../../util/errors.ts";
import { unlessAborted } from "../../util/time.ts";
import { type Cluster, decodeData } from "./access.ts";
import { hostOf, portOf, printable } from "./address.ts";
import { chooseProxy } from "./proxy-choice.ts";
import { systemRoots } from "./system-roots.ts";
import { connectTcp } from "./tcp.ts";
import { causeOf, isTlsRefusal, TransportError } from "./transport-error.ts";
import { isSocks, openTunnel } from "./tunnel.ts";

/** In PEM form. */
export interface ClientCertificate {
  cert: string;
  key: string;
}

export class Dialer {
  readonly server: URL;
  /** Set when `open` ends at a proxy that takes plain requests with whole URLs, rather than at the server. */
  readonly forwardingProxy?: URL;
  readonly #proxy?: URL;
  readonly #contexts: { server?: SecureContext; proxy?: SecureContext } = {};

  constructor(
    private readonly cluster: Cluster,
    private readonly certificate?: ClientCertificate,
    private readonly env = process.env,
  ) {
    this.server = new URL(cluster.server);
    this.#proxy = chooseProxy(cluster, env);
    if (this.#proxy && !isSocks(this.#proxy) && this.server.protocol === "http:") this.forwardingProxy = this.#proxy;
  }

  /** A socket that is ready for HTTP. `protocols` are offered by ALPN; `signal` bounds only the opening. */
  async open(protocols: string[], signal: AbortSignal): Promise<Socket> {
    const proxy = this.#proxy;
    const firstHop = proxy ?? this.server;
    const layers: Socket[] = [];
    const secure = async (socket: Socket, peer: "server" | "proxy", host: string, offered: string[]) => {
      this.#contexts[peer] ??= this.#createContext(peer);
      const layer = connectTls({
        socket,
        host,
        servername: isIP(host) ? undefined : host,
        secureContext: this.#contexts[peer],
        rejectUnauthorized: !this.cluster["insecure-skip-tls-verify"],
        ALPNProtocols: offered,
      });
      // An error that comes before the caller listens must not crash the process.
      layers.unshift(layer.on("error", () => {}));
      await unlessAborted(once(layer, "secureConnect"), signal).catch((error) => {
        throw layer.authorizationError ? untrusted(peer, host, error) : error;
      });
      return layer;
    };
    try {
      let socket = await connectTcp(hostOf(firstHop), portOf(firstHop), signal);
      layers.push(socket);
      if (proxy?.protocol === "https:") socket = await secure(socket, "proxy", hostOf(proxy), ["http/1.1"]);
      if (proxy && !this.forwardingProxy) await unlessAborted(openTunnel(socket, proxy, this.server), signal);
      if (this.server.protocol === "http:") return socket;
      return await secure(socket, "server", this.cluster["tls-server-name"] ?? hostOf(this.server), protocols);
    } catch (error) {
      for (const layer of layers) layer.destroy();
      throw this.failure(error);
    }
  }

  /** Wraps a failure to connect in a message for the user. */
  failure(error: unknown): TransportError {
    const route = this.#proxy ? ` through the proxy ${printable(this.#proxy)}` : "";
    const permanent = error instanceof TransportError ? error.permanent : isTlsRefusal(error);
    return new TransportError(`cannot connect to ${printable(this.server)}${route}: ${causeOf(error)}`, { permanent });
  }

  #createContext(peer: "server" | "proxy"): SecureContext {
    const authority = this.cluster["certificate-authority-data"];
    const ca = authority ? [decodeData(authority)] : [];
    // Go checks a proxy against the cluster's authority too.
    if ((!authority || peer === "proxy") && !this.cluster["insecure-skip-tls-verify"])
      ca.push(...systemRoots(this.env));
    try {
      // Go trusts any certificate that it is given, whether or not it is a root.
      const context = createSecureContext({ ca, ...this.certificate, allowPartialTrustChain: true });
      if (this.certificate) requirePair(this.certificate);
      return context;
    } catch (error) {
      throw new TransportError(`the client certificate and key cannot be used (${causeOf(error)})`, {
        permanent: true,
      });
    }
  }
}

// OpenSSL notices a wrong key only when it is of the certificate's own type.
function requirePair({ cert, key }: ClientCertificate): void {
  if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) throw new Error("they are not a pair");
}

function untrusted(peer: "server" | "proxy", host: string, error: unknown): TransportError {
  const misnamed = codeOf(error) === "ERR_TLS_CERT_ALTNAME_INVALID";
  const { cert } = error as { cert?: { subjectaltname?: string } };
  const problem = misnamed
    ? `is for ${cert?.subjectaltname ?? "another name"}, not for ${host}`
    : `is not trusted: ${messageOf(error)}`;
  const fix =
    peer === "proxy" ? "" : `; check the kubeconfig's ${misnamed ? "tls-server-name" : "certificate-authority"}`;
  return new TransportError(`the ${peer}'s certificate ${problem}${fix}`, { permanent: true });
}
