// The verdict of each document of Contour's suite, on a cluster with Contour's CRDs and no Contour.
// Usage: KUBECONFIG=… node bench/rego-contour.js CONTOUR_CHECKOUT [FLAG…]     (after npm run build; needs kubectl)
// It installs the CRDs and works in the namespace default, so give it a cluster that you can throw away.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const bin = process.env.SEATRIAL_TEST_BIN ?? fileURLToPath(new URL("../dist/seatrial.js", import.meta.url));
const [checkout, ...flags] = process.argv.slice(2);
if (!process.env.KUBECONFIG) throw new Error("name the cluster in KUBECONFIG");
const suite = resolve(checkout, "_integration/testsuite");
const kubectl = async (...args) => (await promisify(execFile)("kubectl", args)).stdout;
const service = "ingress-conformance-echo";

// In Envoy's place: it routes nothing, and answers as the echo server would while one of its Pods is ready.
const proxy = createServer(async (_request, response) => {
  const { items } = JSON.parse(await kubectl("get", "pods", "-l", `app.kubernetes.io/name=${service}`, "-o", "json"));
  const isReady = ({ metadata, status }) =>
    !metadata.deletionTimestamp && status.conditions?.some((one) => one.type === "Ready" && one.status === "True");
  const pod = items.find(isReady)?.metadata.name;
  response.writeHead(pod ? 200 : 503, { "content-type": "application/json" }).end(JSON.stringify({ service, pod }));
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
const { port } = proxy.address();

await kubectl("apply", "--server-side", "-f", resolve(checkout, "examples/contour/01-crds.yaml"));
await kubectl("wait", "--for=condition=Established", "crd/httpproxies.projectcontour.io");
const documents = ["httpproxy", "gatewayapi", "ingress"].flatMap((folder) =>
  readdirSync(join(suite, folder)).map((name) => join(suite, folder, name)),
);
const args = [
  ...["--fixtures", join(suite, "fixtures"), "--policies", join(suite, "policies")],
  ...["address=127.0.0.1", `http_port=${port}`, `https_port=${port}`].map((param) => `--param=proxy.${param}`),
  ...["--watch=pods,secrets,configmaps,endpoints", "--check-timeout=5s", "--format=summary", ...flags],
];
const cwd = mkdtempSync(join(tmpdir(), "rego-contour-"));
await once(spawn(process.execPath, [bin, "run", ...documents, ...args], { cwd, stdio: "inherit" }), "close");
proxy.close();
proxy.closeAllConnections();
