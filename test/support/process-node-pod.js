// What a kubelet gives a container: its variables, and the files of its volumes.

/** Replaces `$(NAME)` and `$$`. */
export const expand = (text, env) =>
  text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name) => (name === undefined ? "$" : (env[name] ?? whole)));

async function dataOf(kind, name, pod, client) {
  const { data = {}, binaryData = {} } = await client.get({
    apiVersion: "v1",
    kind,
    name,
    namespace: pod.metadata.namespace,
  });
  const decoded = (entries, encoding) =>
    Object.entries(entries).map(([key, value]) => [key, Buffer.from(value, encoding)]);
  return [...decoded(data, kind === "Secret" ? "base64" : "utf8"), ...decoded(binaryData, "base64")];
}

function fieldOf(pod, { fieldPath }) {
  const [, path, key] = /^([\w.]+)(?:\['(.*)'\])?$/.exec(fieldPath);
  return [...path.split("."), ...(key ? [key] : [])].reduce((value, step) => value?.[step], pod) ?? "";
}

export async function environmentOf({ env = [], envFrom = [] }, pod, client) {
  const values = {};
  for (const { secretRef, configMapRef } of envFrom) {
    const entries = await dataOf(secretRef ? "Secret" : "ConfigMap", (secretRef ?? configMapRef).name, pod, client);
    for (const [name, bytes] of entries) values[name] = bytes.toString();
  }
  for (const { name, value = "", valueFrom } of env)
    values[name] = valueFrom ? fieldOf(pod, valueFrom.fieldRef) : expand(value, values);
  return values;
}

/** A token that dies with the pod, as a kubelet asks for. */
async function tokenOf({ metadata: { name, namespace, uid }, spec }, client) {
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${spec.serviceAccountName}/token`;
  const boundObjectRef = { apiVersion: "v1", kind: "Pod", name, uid };
  const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec: { boundObjectRef } };
  return (await client.send("POST", path, { body })).status.token;
}

/** Pairs of a name and its bytes. */
export async function filesOf(source, pod, client) {
  const { configMap, secret, projected, serviceAccountToken, downwardAPI, emptyDir } = source;
  if (emptyDir) return [];
  if (configMap) return dataOf("ConfigMap", configMap.name, pod, client);
  if (secret) return dataOf("Secret", secret.secretName ?? secret.name, pod, client);
  if (serviceAccountToken) return [[serviceAccountToken.path, await tokenOf(pod, client)]];
  if (downwardAPI) return downwardAPI.items.map(({ path, fieldRef }) => [path, fieldOf(pod, fieldRef)]);
  if (projected) return (await Promise.all(projected.sources.map((one) => filesOf(one, pod, client)))).flat();
  throw new Error(`this node cannot mount ${JSON.stringify(source)}`);
}
