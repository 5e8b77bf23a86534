import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Bindings, clientOf, compileTree, configOf } from "../../../src/checks/tree/index.ts";
import { bindings, object, verdicts } from "./cases.js";
import { bind, clusterOf, file, sourceOf, written } from "./support.js";

const bound = await bind(bindings);
const treeOf = (value) => compileTree(value, sourceOf, "jp");
const judge = async (value, actual = object) => (await treeOf(value)).match(actual, bound);

test.each(verdicts)("%j: %s", async (tree, verdict) => {
  expect((await judge(tree)).verdict).toBe(verdict);
});

test("a variable reaches the keys after its own, but none before it or above it", async () => {
  expect((await judge({ "kind->k": {}, "($k)": "Deployment" })).verdict).toBe("matches");
  expect((await judge({ "($k)": "Deployment", "kind->k": {} })).verdict).toBe("error");
  expect((await judge({ metadata: { "name->n": {} }, "($n)": "web" })).verdict).toBe("error");
});

test("only an undefined variable is a permanent error", async () => {
  expect(await judge({ "($nmae)": "web" })).toMatchObject({ verdict: "error", isPermanent: true });
  expect(await judge({ '(cel;bindings.resolve("nmae"))': "web" })).toMatchObject({ isPermanent: true });
  expect(await judge({ "(length(status))": 1 })).toMatchObject({ verdict: "error", isPermanent: false });
  expect(await judge({ "status->s": {}, "($s)": {} })).toMatchObject({ verdict: "error", isPermanent: false });
});

test.each(["a: 1\nb:\n  (c ==): 1", "a: 1\nb:\n  - x->y", "a: 1\nb:\n  c: ~.d", "a: 1\nb:\n  c: (cel;1 +)"])(
  "%j is refused at its line",
  async (yaml) => {
    await expect(compileTree(...written(yaml))).rejects.toMatchObject({ source: { file, line: 3 } });
  },
);

test("a tree knows what it needs", async () => {
  const tree = await treeOf({ "~i.(a)->all": { "([$i, $all, let $x = $a in $x])": '(cel;bindings.resolve("b"))' } });
  expect(tree).toMatchObject({ isConstant: false, isVolatile: false, variables: new Set(["a", "b"]) });
  expect((await treeOf({ a: ["\\(b)\\"] })).isConstant).toBe(true);
  for (const call of ["time_now()", "random('a')", "x_k8s_list($client, 'v1', 'Pod')"]) {
    expect((await treeOf({ a: `(${call})` })).isVolatile).toBe(true);
  }
});

test("an object nested too deeply is an error", async () => {
  const deep = JSON.parse(`${'{"a":'.repeat(1001)}1${"}".repeat(1001)}`);
  expect((await judge({ b: 1 }, deep)).verdict).toBe("error");
});

describe("calls to the cluster", () => {
  const handles = Bindings.empty.with("client", clientOf()).with("config", configOf());
  const verdictOf = async (tree, cluster = clusterOf([object]), all = handles) =>
    (await (await treeOf(tree)).matchWith(null, all, cluster)).verdict;
  const get = (name, kind = "Deployment") => `x_k8s_get($client, 'apps/v1', '${kind}', 'prod', '${name}')`;

  test.each([
    [{ [`(${get("web")})`]: { spec: { replicas: 2 } } }, "matches"],
    [{ [`(${get("web")}.spec.replicas)`]: 3 }, "mismatch"],
    [{ [`(${get("db")})`]: null }, "error"],
    [{ [`(${get("db")}.spec.containers[])`]: null }, "matches"],
    [{ [`(${get("web")}.spec.containers[].name)`]: ["a", "b"] }, "matches"],
    [{ [`(${get("web", "Unserved")}.spec.containers[])`]: ["a"] }, "error"],
    [{ "(x_k8s_exists($client, 'apps/v1', 'Deployment', 'prod', 'db'))": false }, "matches"],
    [{ "(x_k8s_list($client, 'apps/v1', 'Deployment'))": { kind: "DeploymentList", items: [{}] } }, "matches"],
    [{ "(x_k8s_list($client, 'apps/v1', 'Deployment', 'dev').items)": [] }, "matches"],
    [{ "(x_k8s_resource_exists($client, 'v1', 'Unserved'))": false }, "matches"],
    [{ "(x_k8s_server_version($config).[minor, GitVersion])": ["34", "v1.34.3"] }, "matches"],
    [{ "(x_k8s_server_version($client))": {} }, "error"],
    [{ "($config.bearerToken)": null }, "error"],
  ])("%j: %s", async (tree, verdict) => {
    expect(await verdictOf(tree)).toBe(verdict);
  });

  test("each question is asked once in an evaluation, even about a random name", async () => {
    const cluster = clusterOf([object]);
    const exists = "(x_k8s_exists($client, 'apps/v1', 'Deployment', 'prod', random('[a-z]{20}')))";
    expect(await verdictOf({ [`([${get("web")}, ${get("web")}])`]: {}, [exists]: false }, cluster)).toBe("matches");
    expect(cluster.asked.map(({ name }) => name.length)).toEqual([3, 20]);
  });

  test("a client keeps to its own cluster", async () => {
    const other = handles.with("client", clientOf(clusterOf([])));
    expect(await verdictOf({ [`(${get("web")})`]: {} }, undefined, other)).toBe("error");
  });

  test("without a cluster the verdict is an error", async () => {
    expect((await treeOf({ [`(${get("web")}[])`]: {} })).match(null, handles).verdict).toBe("error");
  });
});

describe("for any value", () => {
  const word = fc.stringMatching(/^[a-c]{1,2}$/);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, fc.oneof(word, fc.nat(3), fc.boolean()), tie("list"), tie("map")),
    list: fc.array(tie("value"), { minLength: 1, maxLength: 3 }),
    map: fc.dictionary(word, tie("value"), { minKeys: 1, maxKeys: 3 }),
  }));
  const holds = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 8, numRuns: 300 });
  const rewrite = (part, key, leaf) => {
    if (Array.isArray(part)) return part.map((item) => rewrite(item, key, leaf));
    if (typeof part !== "object") return leaf(part);
    return Object.fromEntries(Object.entries(part).map(([name, item]) => [key(name), rewrite(item, key, leaf)]));
  };

  test("it matches itself, written plainly or as expressions", () =>
    holds(value, async (actual) => {
      const spelt = rewrite(
        actual,
        (key) => `(${key})`,
        (leaf) => `(\`${JSON.stringify(leaf)}\`)`,
      );
      expect([(await judge(actual, actual)).verdict, (await judge(spelt, actual)).verdict]).toEqual([
        "matches",
        "matches",
      ]);
    }));

  test("a change to one leaf is one explained difference", () =>
    holds(value, fc.nat(), async (actual, choice) => {
      let leaves = 0;
      rewrite(actual, String, () => leaves++);
      let left = choice % leaves;
      const changed = rewrite(actual, String, (leaf) =>
        left-- !== 0 ? leaf : typeof leaf === "boolean" ? !leaf : leaf + 1,
      );
      const outcome = await judge(changed, actual);
      expect(outcome).toMatchObject({ verdict: "mismatch", differences: 1 });
      expect(outcome.explain()[0].differences).toHaveLength(1);
    }));
});
