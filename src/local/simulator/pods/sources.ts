// Which keys each ConfigMap and Secret has. Their values are not held.
import { isMap, type JsonMap } from "../../../data/json.ts";
import { type Api, core } from "../api.ts";
import { type ApiObject, typed } from "../objects.ts";

interface Keyed extends ApiObject {
  keys: string[];
}

function keep(object: JsonMap): Keyed {
  const { apiVersion, kind, metadata } = typed(object);
  const keys = [object.data, object.binaryData].filter(isMap).flatMap((data) => Object.keys(data));
  return { apiVersion, kind, metadata: { ...metadata, annotations: undefined }, keys };
}

export function watchKeys(api: Api, onNamespaceChange: (namespace?: string) => void) {
  const inform = (kind: string) =>
    api.inform<Keyed>(core(kind), { keep, onChange: ({ metadata }) => onNamespaceChange(metadata.namespace) });
  const informers = { ConfigMap: inform("ConfigMap"), Secret: inform("Secret") };
  return async (
    kind: keyof typeof informers,
    name: string,
    namespace: string,
    wanted: string[],
    signal: AbortSignal,
  ) => {
    const known = informers[kind].get(name, namespace)?.keys;
    if (known && wanted.every((key) => known.includes(key))) return known;
    // Not every reference is validated, and such a name cannot be asked for.
    if (!/^[a-z\d][a-z\d.-]*$/.test(name)) return undefined;
    // The watch may be behind, so the server is asked before the pod's status reports a missing key.
    const object = await api.client.get(core(kind, name, namespace), signal);
    return object && keep(object).keys;
  };
}
