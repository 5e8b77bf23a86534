// How long `kubectl delete namespace` takes on a kept local cluster, and with Kubernetes' own namespace controller.
// The stock control plane has no nodes, so its pods go at once. Usage: node bench/teardown.js [RUNS]
import { startCluster } from "./cluster.js";
import { measure } from "./measure.js";
import { inSeconds, load, median, printTable, withKeptCluster, writeFiles } from "./support.js";

const labels = { app: "web" };
const template = { metadata: { labels }, spec: { containers: [{ name: "web", image: "web" }] } };
writeFiles({
  "web.yaml": {
    ...{ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" } },
    spec: { replicas: 3, selector: { matchLabels: labels }, template },
  },
  "held.yaml": { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "held", finalizers: ["example.com/hold"] } },
});

const contents = {
  Nothing: async () => {},
  "A Deployment of 3 pods": async (kubectl) => {
    await kubectl("create -f web.yaml");
    await kubectl("wait deployment/web --for=jsonpath={.status.replicas}=3");
  },
  "An object whose finalizer is released at once": async (kubectl) => {
    await kubectl("create -f held.yaml");
    return async () => {
      await kubectl("wait configmap/held --for=jsonpath={.metadata.deletionTimestamp}");
      await kubectl('patch configmap held --type=merge -p {"metadata":{"finalizers":null}}');
    };
  },
};

let made = 0;
async function timeDeletion(fill, KUBECONFIG) {
  const name = `teardown-${made++}`;
  const kubectl = (words) => measure(["kubectl", "-n", name, ...words.split(" ")], { env: { KUBECONFIG } });
  await kubectl(`create namespace ${name}`);
  const operate = await fill(kubectl);
  const [{ seconds }] = await Promise.all([kubectl(`delete namespace ${name}`), operate?.()]);
  return seconds;
}

const stock = await startCluster({ controllerManager: true });
const rows = [];
await withKeptCluster(async ({ KUBECONFIG }) => {
  for (const [content, fill] of Object.entries(contents)) {
    const [ours, theirs] = [[], []];
    for (let run = 0; run < Number(process.argv[2] ?? 3); run++) {
      ours.push(await timeDeletion(fill, KUBECONFIG));
      theirs.push(await timeDeletion(fill, process.env.KUBECONFIG));
    }
    const [local, other] = [median(ours), median(theirs)];
    rows.push({
      "It holds": content,
      Local: inSeconds(local),
      Stock: inSeconds(other),
      Ratio: (local / other).toFixed(2),
    });
  }
}).finally(stock.stop);
printTable(rows);
console.log(`\nThe target is under 0.2. ${load()}`);
