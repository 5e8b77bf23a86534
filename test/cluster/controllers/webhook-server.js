// A stand-in for an operator that serves webhooks. Like controller-runtime, it finds its certificate under TMPDIR.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";

const folder = join(tmpdir(), "k8s-webhook-server", "serving-certs");
const [key, cert] = ["tls.key", "tls.crt"].map((name) => readFileSync(join(folder, name)));

const patch = [{ op: "add", path: "/data/stamp", value: "mutated" }];
const answers = {
  "/mutate": () => ({ allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) }),
  "/validate": ({ object }) => ({ allowed: object.data.colour !== "red", status: { message: "red is not allowed" } }),
  "/convert": ({ objects, desiredAPIVersion: apiVersion }) => ({
    result: { status: "Success" },
    convertedObjects: objects.map(({ spec, ...rest }) => ({
      ...rest,
      apiVersion,
      spec: apiVersion.endsWith("/v2") ? { metres: spec.centimetres / 100 } : { centimetres: spec.metres * 100 },
    })),
  }),
};

const server = createServer({ key, cert }, async (incoming, reply) => {
  const { apiVersion, kind, request } = await json(incoming);
  if (request.object?.data?.colour === "fatal") process.exit(9);
  const response = { uid: request.uid, ...answers[incoming.url.split("?")[0]](request) };
  reply.setHeader("content-type", "application/json").end(JSON.stringify({ apiVersion, kind, response }));
});
// Late, so that a harness which did not wait would be found out.
setTimeout(() => server.listen(Number(process.env.WEBHOOK_PORT), process.env.WEBHOOK_HOST), 200);
