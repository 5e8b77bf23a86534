import { expect } from "vitest";
import { Repository } from "../../../src/history/git.ts";
import { emptyHistory } from "../../../src/history/model.ts";
import { Checkout } from "../../../src/select/checkout/checkout.ts";
import { importGraph } from "../../../src/select/checkout/imports.ts";
import { projectOf } from "../../../src/select/project.ts";
import { select } from "../../../src/select/select.ts";
import { test } from "../../support/cli.js";
import { commit } from "../history/support.js";

// In each, only imports tie the tests `near` (one step) and `far` (two) to the changed file, and `apart` to nothing.
const projects = {
  TypeScript: {
    "lib/tax.ts": "export const rate = 1;",
    "lib/cart/index.ts": 'export * from "../tax.js";',
    "test/near.test.ts": 'import {\r\n  rate,\r\n} from "@/lib/tax";',
    "test/far.test.js": "const cart = require('../lib/cart');",
    "test/apart.test.ts": 'import tax from "tax";',
  },
  Python: {
    "src/shop/tax.py": "rate = 1",
    "src/shop/__init__.py": "",
    "src/shop/cart.py": "from . import (\n  tax as t,  # rates\n)",
    "t/test_near.py": "\uFEFFimport os, shop.tax",
    "t/test_far.py": "def test():\n    from shop.cart import total",
    "t/test_apart.py": "import tax",
  },
  Go: {
    "tax/tax.go": "package tax",
    "go.mod": "module example.com/shop\n",
    "cart/cart.go": 'package cart\nimport t "example.com/shop/tax"',
    "t1/a_test.go": 'package a\nimport (\n\t"testing"\n\t"example.com/shop/tax"\n)\nfunc TestNear(t *testing.T) {}',
    "t2/a_test.go":
      'package a\nimport "example.com/shop/cart"\nfunc TestFar(t *testing.T) {}\nfunc TestMain(m *testing.M) {}',
    "t0/a_test.go": 'package a\nimport "example.com/other/tax"\nfunc TestApart(t *testing.T) {}',
  },
  Java: {
    "src/main/java/shop/Tax.java": "package shop;\npublic final class Tax {}",
    "src/main/java/shop/Cart.java": "package shop;\npublic class Cart { Tax tax; }",
    "src/test/java/t/NearTest.java": "package t;\nimport static shop.Tax.rate;\nclass NearTest {}",
    "src/test/java/t/FarTest.java": "package t;\nimport shop.*;\npublic class FarTest { Cart cart; }",
    "src/test/java/t/ApartTest.java": "package t;\nimport other.Tax;\nclass ApartTest {}",
    "src/test/java/t/BaseTest.java": "package t;\npublic abstract class BaseTest {}",
  },
  Scala: {
    "src/main/scala/shop/rates.scala": "package shop\nprivate[shop] case class Tax()",
    "src/main/scala/shop/ui/Cart.scala": "package shop\npackage ui\nobject Cart { Tax() }",
    "src/test/scala/t/NearSuite.scala": "package t\nimport shop.{Other, Tax => T}\nclass NearSuite",
    "src/test/scala/t/FarSuite.scala": "package t\nimport shop.ui._\nclass FarSuite { Cart }",
    "src/test/scala/t/ApartSuite.scala": "package t\nimport shop._\nclass ApartSuite",
  },
};

test.for(Object.entries(projects))("with no history, %s tests rank by their imports", ([, files], { project }) => {
  const change = [{ path: Object.keys(files)[0] }];
  const found = projectOf(
    emptyHistory(),
    { checkout: Checkout.walked(project.write(files).directory), commits: [] },
    change,
    true,
  );
  const { chosen, reasonsFor } = select(found, change, {});
  expect(chosen.map((one) => /near|far|apart/i.exec(found.tests[one].id)?.[0].toLowerCase())).toEqual([
    "near",
    "far",
    "apart",
  ]);
  expect(reasonsFor(chosen[0])).toContain("it uses changed code directly");
});

test("what is cached of a large project follows its edits", async ({ project }) => {
  const many = Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`m${i}.py`, `import m${i + 1}\n`]));
  commit(project, many);
  const usedByFirst = async () =>
    importGraph(await Checkout.of(await Repository.around(project.directory)), ["python"]).get("m0.py");
  expect(await usedByFirst()).toEqual(["m1.py"]);
  expect(project.has(".seatrial/cache")).toBe(true);
  expect(await usedByFirst()).toEqual(["m1.py"]);
  project.write({ "m0.py": "import m7\n" });
  expect(await usedByFirst()).toEqual(["m7.py"]);
  commit(project, {});
  expect(await usedByFirst()).toEqual(["m7.py"]);
});
