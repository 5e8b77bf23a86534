// Which test files use a shared cluster, as far as their text shows. An idle one takes a tenth of a core.
import { readFileSync } from "node:fs";

export const needsNode = (file) => /\/cluster\/(node\/|example\/containers|distribute\/job|console\/pod)/.test(file);

const signs = {
  local: (text, file) =>
    /"local"|localKubeconfig/.test(text) || (!needsNode(file) && /\{ (lab|space)\b|^ +(lab|space),$/m.test(text)),
  full: (text) => /"full"|fullKubeconfig/.test(text),
};

/** These run only while a file that names them has yet to end. */
export const stoppedEarly = Object.keys(signs);

export function clustersNamedIn(file) {
  const text = readFileSync(file, "utf8");
  return stoppedEarly.filter((name) => signs[name](text, file));
}
