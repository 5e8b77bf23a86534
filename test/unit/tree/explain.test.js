import { expect, test } from "vitest";
import { Bindings, clientOf, compileTemplate, compileTree } from "../../../src/checks/tree/index.ts";
import { bindings, object } from "./cases.js";
import { bind, clusterOf, file, sourceOf, written } from "./support.js";

const bound = await bind(bindings);
const explain = async (yaml, actual = object, all = bound, cluster = undefined) =>
  (await (await compileTree(...written(yaml))).matchWith(actual, all, cluster)).explain();

test("plain fields are the differences of one problem", async () => {
  expect(await explain("spec:\n  replicas: 3\n  containres: []")).toMatchObject([
    {
      message: "Deployment web does not match",
      object: { kind: "Deployment", name: "web" },
      differences: [
        { path: ["spec", "replicas"], line: 2, expected: "3", actual: "2" },
        { path: ["spec", "containres"], line: 3, actual: "(absent)", hint: 'the object has "containers" there' },
      ],
    },
  ]);
});

test("an expression shows its line, what it gave and what it read", async () => {
  expect(await explain("kind: Deployment\nspec:\n  (replicas == $two): true")).toMatchObject([
    {
      message: "(replicas == $two) gave false; expected true",
      source: { file, line: 3 },
      notes: ["replicas is 2", "$two is 2", expect.stringContaining("to_number()")],
    },
  ]);
  expect(await explain('kind: (cel;bindings.resolve("names")[0] + object)')).toMatchObject([
    {
      message: expect.stringContaining('gave "aDeployment", but kind is "Deployment"'),
      notes: ['$names[0] is "a"', 'object is "Deployment"'],
    },
  ]);
});

test("a difference under an expression is placed in its result", async () => {
  expect(await explain("(spec.containers[?name == 'b']):\n  - port: 5")).toMatchObject([
    {
      notes: [expect.stringMatching(/^spec.containers is \[/)],
      differences: [{ path: [0, "port"], line: 2, expected: "5", actual: "1" }],
    },
  ]);
});

test("an error comes first, with the field that was not there", async () => {
  const [first] = await explain("kind: Pod\n(length(status.conditions)): 1");
  expect(first).toMatchObject({ source: { line: 2 }, notes: ["status.conditions is (absent)"] });
  expect(first.message).toContain("failed: length() needs");
});

test("of a long text, the first line that differs is shown", async () => {
  const lines = "same\n".repeat(100);
  const [{ differences }] = await explain(JSON.stringify({ text: `${lines}a` }), { text: `${lines}b` });
  expect(differences).toMatchObject([{ expected: '"a"', actual: '"b"' }]);
});

const encoded = btoa("hunter2");
const secret = {
  apiVersion: "v1",
  kind: "Secret",
  metadata: {
    name: "login",
    namespace: "prod",
    annotations: {
      "kubectl.kubernetes.io/last-applied-configuration": `{"data":{"password":"${encoded}"},"kind":"Secret"}`,
    },
  },
  data: { password: encoded },
};
const fetched = "x_k8s_get($client, 'v1', 'Secret', 'prod', 'login')";

test.each([
  { data: { password: "b3RoZXI=" } },
  { data: { user: encoded } },
  { data: [] },
  { metadata: { annotations: [] } },
  { "(@)": 1 },
  { "(to_string(@))": "x" },
  { "(base64_decode(data.password))": "x" },
  { "(base64_decode(data.password))": { "(upper(@))": "x", "(abs(@))": 1 } },
  { "(values(data))": ["x"] },
  { data: { "~.(@)": "(base64_decode(@))" } },
  { "data->d": {}, kind: "($d.password)" },
  { "(time_utc(base64_decode(data.password)))": "x" },
  { "(parse_yaml(join('', ['[', data.password])))": "x" },
  { "(cel;object.data.password + object.kind)": "x" },
  { kind: '(cel;bindings.resolve("out" + "put"))' },
  { kind: "($output)" },
  { [`(${fetched}.data.password)`]: "x" },
  { [`(${fetched})`]: { data: { password: "x" } } },
  { "(x_k8s_list($client, 'v1', 'Secret').items[].data)": [] },
])("%j shows no secret", async (tree) => {
  const output = await compileTemplate("(base64_decode(data.password))", sourceOf, "jp");
  const all = Bindings.empty.with("client", clientOf()).with("output", await output.evaluate(Bindings.empty, secret));
  const shown = JSON.stringify(await explain(JSON.stringify(tree), secret, all, clusterOf([secret])));
  expect(shown).toContain("(secret, hidden)");
  expect(shown).not.toMatch(new RegExp(`hunter2|${encoded}`, "i"));
});

test("the rest of a Secret is shown", async () => {
  const [{ message }] = await explain("(upper(metadata.name)): x", secret);
  expect(message).toContain('gave "LOGIN"');
});
