import { dump } from "js-yaml";
import { isMap, type Json, stringifyJson } from "../../data/json.ts";
import { parseYaml } from "./read.ts";

/** A document that Kubernetes reads back as the same value. It falls back to JSON where YAML would not round-trip. */
export function writeYaml(value: Json): string {
  const json = stringifyJson(value);
  const yaml = dump(JSON.parse(json), { lineWidth: -1 });
  const [readBack] = parseYaml(yaml, "");
  return isMap(value) && stringifyJson(readBack?.value ?? null) === json ? yaml : `${json}\n`;
}
