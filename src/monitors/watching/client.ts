import { Client } from "../../kube/client.ts";
import type { Connection, Request } from "../../kube/connection/connection.ts";
import type { Discovery } from "../../kube/discovery.ts";

const metadataAs = (kind: string) => `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`;

/** A client for one informer. It shares the run's connection and discovery, and reports each watch that opens. */
export class WatchClient extends Client {
  override readonly discovery: Discovery;

  constructor({ connection, discovery }: Client, isMetadataOnly: boolean, onWatching: () => void) {
    const asking = (request: Request, kind: string) =>
      isMetadataOnly ? { ...request, accept: metadataAs(kind) } : request;
    const relay: Pick<Connection, "request" | "stream"> = {
      request: (request) => connection.request(asking(request, "PartialObjectMetadataList")),
      async stream(request) {
        const reply = await connection.stream(asking(request, "PartialObjectMetadata"));
        if (reply.status === 200) onWatching();
        return reply;
      },
    };
    super(relay as Connection);
    this.discovery = discovery;
  }
}
