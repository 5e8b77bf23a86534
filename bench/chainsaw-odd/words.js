// The words in which the odd cases are written.
import { bind, document, sh } from "../../test/cluster/chainsaw/support.js";

export { apply, assert, bind, document, sh } from "../../test/cluster/chainsaw/support.js";

export const test = (spec, name = "odd", labels) => document("Test", spec, { name, labels });
export const withSpec = (spec, files) => ({ "chainsaw-test.yaml": test(spec), ...files });
export const steps = (...list) => withSpec({ steps: list });
export const trying = (...operations) => steps({ try: operations });
export const header = "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nmetadata: {name: odd}\n";

export const error = (resource, more) => ({ error: { resource, ...more } });
export const map = (name, data, metadata) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, ...metadata },
  data,
});
export const thing = (name, spec, metadata) => ({
  apiVersion: "example.com/v1",
  kind: "Thing",
  metadata: { name, ...metadata },
  spec,
});

export const note = (words, more) => sh(`echo ${words} >> trail`, more);
/** Notes the value of a JMESPath expression. */
export const show = (expression, more) => note('"$V"', { env: bind({ V: `(jp;to_string(${expression}))` }), ...more });
export const showMaps = show(
  "x_k8s_list($client, 'v1', 'ConfigMap', $namespace).items[?!starts_with(metadata.name, 'kube-')].[metadata.name, data]",
);
export const showThing = show("x_k8s_get($client, 'example.com/v1', 'Thing', $namespace, 'a').[spec, status]");
/** Its failure lets the case go on to note what came of it. */
export const despite = (operation) => ({ ...operation, continueOnError: true });
