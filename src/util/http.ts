import { once } from "node:events";
import type { ClientRequest, IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";

/** Sends the request with this body, and reads the whole reply. */
export async function replyTo(request: ClientRequest, body?: string): Promise<{ status: number; text: string }> {
  // After the response has begun, a failure shows in reading it.
  request.on("error", () => {}).end(body);
  const [response] = (await once(request, "response")) as [IncomingMessage];
  return { status: response.statusCode ?? 0, text: await text(response) };
}
