// A validating webhook. An image with no fixed tag would let the pods of one Website run different versions.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Website } from "./website.ts";

interface Review {
  request: { uid: string; object: Website };
}

function answer({ request: { uid, object } }: Review) {
  const { image } = object.spec;
  const allowed = /:[^/]+$/.test(image) && !image.endsWith(":latest");
  const status = allowed ? undefined : { message: `the image ${image} needs a tag other than latest` };
  return { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", response: { uid, allowed, status } };
}

export async function serveWebhook(certificates: string, port: number, host: string): Promise<void> {
  const [key, cert] = ["tls.key", "tls.crt"].map((name) => readFileSync(join(certificates, name)));
  const server = createServer({ key, cert }, async (request, response) => {
    try {
      const review = answer((await json(request)) as Review);
      response.setHeader("content-type", "application/json").end(JSON.stringify(review));
    } catch {
      response.writeHead(400).end();
    }
  });
  await once(server.listen(port, host), "listening");
}
