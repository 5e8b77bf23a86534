// Derives the schemas of Kubernetes' own kinds from the type declarations of kubernetes-models, at build time.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const schemaPackages = ["kubernetes-models", "@kubernetes-models/apimachinery"];

const name = "virtual:kubernetes-schemas";

/** The declarations say `string | number` or `string` for these, which hides how they are read and written. */
const scalars = {
  ApimachineryPkgApiResourceQuantity: { type: "string", format: "quantity" },
  ApimachineryPkgUtilIntstrIntOrString: { "x-kubernetes-int-or-string": true },
  ApimachineryPkgApisMetaV1Time: { type: "string", format: "date-time" },
  ApimachineryPkgApisMetaV1MicroTime: { type: "string", format: "date-time" },
};

const tokenPattern = /"[^"]*"|\w+|[{}<>|;]|\[key: string\]/g;

/** Reads the first interface of a file. It throws on syntax that it does not know, so that no field is lost unseen. */
function parseInterface(text, ownName) {
  const code = text.replace(/\/\*\*.*?\*\//gs, "");
  const [, shortName, body] = /^export interface (\w+)[^{]*(\{.*?^\})/ms.exec(code);
  const tokens = body.match(tokenPattern).reverse();
  const take = (expected) => tokens.at(-1) === expected && tokens.pop();
  const expect = (expected) => {
    if (!take(expected)) throw new Error(`${ownName}: expected ${expected}, not ${tokens.at(-1)}`);
  };
  const type = () => {
    const token = tokens.pop();
    if (token === "{") return members();
    if (token === "Array") {
      expect("<");
      const items = type();
      expect(">");
      return { type: "array", items };
    }
    if (token.startsWith('"')) {
      const values = [JSON.parse(token)];
      while (take("|")) values.push(JSON.parse(tokens.pop()));
      return { type: "string", enum: values };
    }
    if (["string", "number", "boolean"].includes(token)) return { type: token };
    if (token !== shortName && !token.startsWith("IIoK8s")) throw new Error(`${ownName}: unknown type ${token}`);
    const target = token === shortName ? ownName : token.slice("IIoK8s".length);
    return scalars[target] ?? { $ref: target };
  };
  const members = () => {
    const schema = { type: "object" };
    while (!take("}")) {
      if (take("[key: string]")) schema.additionalProperties = type();
      else schema.properties = { ...schema.properties, [JSON.parse(tokens.pop())]: type() };
      expect(";");
    }
    // An interface without members stands for any JSON.
    return schema.properties || schema.additionalProperties ? schema : {};
  };
  return type();
}

/** Gives `definitions`, and in `kinds` the name of each kind's definition, by API version. */
export function deriveSchemas() {
  const definitions = {};
  const kinds = {};
  for (const one of schemaPackages) {
    const folder = fileURLToPath(new URL(`../node_modules/${one}`, import.meta.url));
    // The beta versions in the package are all ones that Kubernetes has removed.
    const files = readdirSync(folder, { recursive: true }).filter(
      (file) => file.endsWith(".d.ts") && !/^_schemas|^node_modules|v\d(alpha|beta)|index\.d\.ts$/.test(file),
    );
    for (const file of files.sort()) {
      const text = readFileSync(join(folder, file), "utf8");
      const [, ownName] = / as IIoK8s(\w+)/.exec(text);
      if (scalars[ownName]) continue;
      const schema = parseInterface(text, ownName);
      definitions[ownName] = schema;
      const { apiVersion, kind, metadata } = schema.properties ?? {};
      if (!apiVersion?.enum || !kind?.enum || !metadata?.$ref?.endsWith("ObjectMeta")) continue;
      kinds[apiVersion.enum[0]] = { ...kinds[apiVersion.enum[0]], [kind.enum[0]]: ownName };
    }
  }
  return { definitions, kinds };
}

export function kubernetesSchemas() {
  return {
    name: "kubernetes-schemas",
    resolveId: { order: "pre", filter: { id: /^virtual:kubernetes-schemas$/ }, handler: () => `\0${name}` },
    load: {
      filter: { id: /virtual:kubernetes-schemas$/ },
      handler: () => `export default JSON.parse(${JSON.stringify(JSON.stringify(deriveSchemas()))});`,
    },
  };
}
