// `data.test.params`.

import { getKey, isMap, type JsonMap, setKey } from "../../data/json.ts";
import { UserError } from "../../util/errors.ts";

/** From `key=value` pairs. Values stay text, and dots in a key nest. */
export function parseParams(pairs: readonly string[]): JsonMap {
  const params: JsonMap = {};
  for (const pair of pairs) {
    const cut = pair.indexOf("=");
    if (cut === -1) throw new UserError(`--param ${pair} has no value; write it as key=value`);
    const key = pair.slice(0, cut);
    const names = key.split(/[./]/).filter(Boolean);
    const last = names.pop();
    if (last === undefined) throw new UserError("a --param has no key; write it as key=value");
    const clash = new UserError(`--param ${key} clashes with another: a key cannot hold both a value and more keys`);
    let holder = params;
    for (const name of names) {
      const inner = getKey(holder, name) ?? {};
      if (!isMap(inner)) throw clash;
      setKey(holder, name, inner);
      holder = inner;
    }
    if (isMap(getKey(holder, last))) throw clash;
    setKey(holder, last, pair.slice(cut + 1));
  }
  return params;
}
