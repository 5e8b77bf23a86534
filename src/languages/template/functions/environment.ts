import { decodeUtf8, encodeUtf8 } from "../../go/text.ts";
import { checkBytes } from "../limits.ts";
import { type Functions, fn } from "./signature.ts";

function variable(bytes: string): string {
  const name = decodeUtf8(bytes);
  return Object.hasOwn(process.env, name) && !/[\0=]/.test(name) ? encodeUtf8(process.env[name] ?? "") : "";
}

/** As in a shell, `$1` and `$?` are names too. A `${` that is never closed is dropped. */
function expand(text: string): string {
  const closedEnd = text.lastIndexOf("}") + 1;
  let length = text.length;
  const substitute = (_reference: string, braced: string | undefined, bare: string | undefined) => {
    const value = variable(braced ?? bare ?? "");
    length += value.length;
    checkBytes(length);
    return value;
  };
  const closed = text.slice(0, closedEnd).replace(/\$(?:\{([^}]*)\}|([*#$@!?\d-]|\w+))/g, substitute);
  return closed + text.slice(closedEnd).replace(/\$(?:\{()|([*#$@!?\d-]|\w+))/g, substitute);
}

export const environment: Functions = { env: fn(["string"], variable), expandenv: fn(["string"], expand) };
