import { expect } from "vitest";
import { affectedCases } from "../../../src/select/affected.ts";
import { Checkout } from "../../../src/select/checkout/checkout.ts";
import { test } from "../../support/cli.js";

const crd = (kind) => `kind: CustomResourceDefinition\nspec:\n  names:\n    plural: things\n    kind: ${kind}\n`;

const layouts = {
  "suites inside operators that share code": {
    files: {
      "go.mod": "module example.com/ops\n",
      "pkg/retry/retry.go": "package retry",
      "operators/db/main.go": 'package main\nimport "example.com/ops/pkg/retry"',
      "operators/db/crd.yaml": crd("Database"),
      "operators/web/main.go": "package main",
      "operators/blog/main.go": "package main",
      "operators/idle/PROJECT": "",
    },
    cases: {
      "operators/db/tests/e2e/db": { kinds: ["Database"] },
      "operators/web/tests/e2e/web": { files: ["docs/sample.md"] },
      "operators/blog/tests/e2e/blog": { kinds: ["Database", "Pod"] },
    },
    changes: {
      "operators/web/main.go": "web",
      "operators/db/main.go": "db blog",
      "operators/db/tests/e2e/db/00-assert.yaml": "db",
      "pkg/retry/retry.go": "db blog",
      "operators/idle/main.go": "",
      "operators/web/README.md": "",
      "docs/sample.md": "web",
      "other/tests/e2e/x/00-x.yaml": "db web blog",
      Makefile: "db web blog",
      "pkg/unknown/gone.go": "db web blog",
    },
  },
  "suites named for their operators": {
    files: { "repository/kafka-operator/operator.yaml": "", "repository/zk/params.yaml": "" },
    cases: { "tests/kafka/kafka": {}, "tests/zk/zk": {}, "tests/misc/misc": {} },
    changes: {
      "repository/kafka-operator/operator.yaml": "kafka misc",
      "repository/zk/params.yaml": "zk misc",
      "tests/zk/new/00-x.yaml": "zk",
    },
  },
  "one operator": {
    files: {
      "go.mod": "module m\n",
      "config/crd/a.yaml": crd("A"),
      "api/go.mod": "module m/api\n",
      "api/a.go": "type ASpec struct{}",
      "internal/a.go": "type AReconciler struct{}",
    },
    cases: { "test/kuttl/tests/a": { kinds: ["A"] }, "test/kuttl/tests/b": {} },
    changes: { "internal/a.go": "a b", "internal/other/x.go": "a b", "api/a.go": "a b", "docs/guide.md": "" },
  },
  "one suite of several in the repository": {
    files: { "a/main.py": "", "b/main.py": "", "b/tests/x/00-x.yaml": "", "hack/run.sh": "" },
    cases: { "a/tests/a": {} },
    changes: { "a/main.py": "a", "b/main.py": "", "hack/run.sh": "a" },
  },
  "one folder of cases for all operators": {
    files: { "a/go.mod": "", "a/crd.yaml": crd("A"), "b/go.mod": "", "b/crd.yaml": crd("B") },
    cases: { "e2e/a": { kinds: ["A"] }, "e2e/b": { kinds: ["B"] }, "e2e/both": { kinds: ["A", "B"] } },
    changes: { "a/x.go": "a both", "e2e/b/00-assert.yaml": "b", "e2e/setup.sh": "a b both" },
  },
  "a case that cannot be loaded": {
    files: { "a/go.mod": "", "b/go.mod": "" },
    cases: { "a/tests/a": {}, "b/tests/b": { isUnreadable: true } },
    changes: { "README.md": "b", "a/x.go": "a b" },
  },
};

test.for(Object.entries(layouts))("--affected with %s", ([, { files, cases, changes }], { project }) => {
  const facts = Object.entries(cases).map(([directory, more]) => ({
    id: directory,
    directory,
    kinds: [],
    files: [],
    ...more,
  }));
  for (const { directory } of facts) project.write({ [`${directory}/00-assert.yaml`]: "" });
  const checkout = Checkout.walked(project.write(files).directory);
  const affectedBy = (path) => {
    const reasons = affectedCases(facts, [{ path }], checkout);
    return facts.flatMap(({ id }, i) => (reasons[i] ? id.split("/").at(-1) : [])).join(" ");
  };
  expect(Object.fromEntries(Object.keys(changes).map((path) => [path, affectedBy(path)]))).toEqual(changes);
});
