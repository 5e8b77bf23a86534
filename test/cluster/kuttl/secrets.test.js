// No secret is in the terminal, a report, the record or the history, whoever touched it and whenever it became known.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject } from "vitest";
import { loadAccess } from "../../../src/kube/connection/kubeconfig.ts";
import { apiOf, namespacePath } from "../../support/api.js";
import { script, test, testSuite } from "../../support/cli.js";

const base64 = (text) => Buffer.from(text).toString("base64");
const store = (name, namespace = "$NAMESPACE") =>
  `kubectl -n ${namespace} create secret generic ${name} --from-file=value=../../in/${name}`;

test("nothing that a run shows or stores holds a secret", async ({ project }) => {
  const values = {
    old: "kept-Elsewhere-71",
    setup: "early-Zq81xw",
    copied: "p@ss/word 9Zq",
    short: "Zq81x",
    brief: "gone-Again-55",
  };
  const elsewhere = await apiOf("bare").namespace();
  await apiOf("bare").create(`${namespacePath(elsewhere)}/secrets`, {
    metadata: { name: "old" },
    stringData: { value: values.old },
  });
  for (const [name, value] of Object.entries({ ...values, encoded: encodeURIComponent(values.copied) }))
    project.write({ [`in/${name}`]: value });
  project.write({
    "kuttl-test.yaml": testSuite({
      commands: [{ script: "cat in/setup; echo" }, { script: `sleep 2; cd t/passes; ${store("setup", elsewhere)}` }],
    }),
    "t/passes/0-a.yaml": script(
      `cat ../../in/short; echo; kubectl -n ${elsewhere} get secret old -o jsonpath={.data.value}`,
    ),
    "t/passes/1-a.yaml": script(
      `${store("short")}; ${store("brief", elsewhere)}; kubectl -n ${elsewhere} delete secret brief; cat ../../in/brief`,
    ),
    "t/fails/0-a.yaml": script(`kubectl -n $NAMESPACE create configmap app --from-literal=dsn=none
      kubectl -n $NAMESPACE patch configmap app -p "{\\"data\\":{\\"dsn\\":\\"db://app:$(cat ../../in/encoded)@db\\"}}"
      kubectl -n $NAMESPACE get configmap app -o yaml`),
    "t/fails/1-a.yaml": script(`${store("copied")}; kubectl config view --raw; exit 1`),
  });
  const { code, output } = await project.run(
    "test t --skip-delete --verbose --report xml,json,html,tap --artifacts-dir out",
    { cluster: "bare" },
  );
  expect(output).toMatch(/^1 passed, 1 failed/m);
  expect(output).toContain("db://app:***@db");
  expect(code).toBe(1);

  const files = ["out", ".seatrial"].flatMap((folder) =>
    readdirSync(project.path(folder), { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile()),
  );
  const everything = [output, ...files.map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))].join(
    "\n",
  );
  const key = loadAccess({ kubeconfig: inject("bareKubeconfig") }).user["client-key-data"];
  const forms = Object.values(values).flatMap((value) => [value, base64(value), encodeURIComponent(value)]);
  expect([key, ...forms].filter((form) => everything.includes(form))).toEqual([]);
});
