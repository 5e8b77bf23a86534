import { Bindings, compileTemplate } from "../../../src/checks/tree/index.ts";
import { parseYaml } from "../../../src/languages/yaml/read.ts";

export const file = "chainsaw-test.yaml";
export const sourceOf = () => ({ file, line: 7 });

/** The arguments of a compile function, from YAML. */
export function written(yaml, compiler = "jp") {
  const [document] = parseYaml(yaml, file);
  return [document.value, document.sourceOf, compiler];
}

/** Each value as a test's `bindings` would give it. */
export async function bind(values, bindings = Bindings.empty) {
  let all = bindings;
  for (const [name, value] of Object.entries(values)) {
    const template = await compileTemplate(value, sourceOf, "jp");
    all = all.with(name, await template.evaluate(all, null));
  }
  return all;
}

/** The JSON that an expression gives on a live object. */
export async function search(expression, object = null, bindings = Bindings.empty, compiler = "jp") {
  return (await compileTemplate(`(${expression})`, sourceOf, compiler)).render(bindings, object);
}

/** A cluster that holds these objects, and notes what it is asked. */
export function clusterOf(objects) {
  const asked = [];
  const ofKind = ({ kind, namespace }) => {
    if (kind === "Unserved") throw new Error("the cluster does not serve Unserved");
    return objects.filter((one) => one.kind === kind && (!namespace || one.metadata.namespace === namespace));
  };
  return {
    asked,
    async get(query) {
      asked.push(query);
      return ofKind(query).find((one) => one.metadata.name === query.name);
    },
    list: async (query) => ofKind(query),
    resourceExists: async (_apiVersion, kind) => kind !== "Unserved",
    serverVersion: async () => ({ major: "1", minor: "34", gitVersion: "v1.34.3" }),
  };
}
