import { expect, test } from "vitest";
import { failuresInLog } from "../../../src/history/github/logs.ts";

test.for([
  ["FAILED tests/test_a.py::TestA::test_x - assert 1\nERROR tests/test_b.py", ["tests/test_a.py", "tests/test_b.py"]],
  ["FAIL: test_x (shop.test_cart.CartTest.test_x)", ["shop/test_cart.py"]],
  ["\x1b[31m FAIL \x1b[0m |unit| src/a.test.ts > adds\nFAIL src/b.test.js (5 s)", ["src/a.test.ts", "src/b.test.js"]],
  ["adds(shop.CartTest)  Time elapsed: 0.1 sec  <<< FAILURE!", ["shop.CartTest"]],
  ["CartTest > adds() FAILED\n> Task :test FAILED", ["CartTest"]],
  [
    "[error] Failed tests:\n[error] \ta.BSuite\n[error] \ta.CSuite\n[error] (test) failed\n[error] \tnot.One",
    ["a.BSuite", "a.CSuite"],
  ],
  [
    "--- FAIL: TestA (0.1s)\n    --- FAIL: TestA/b (0s)\nFAIL\nFAIL\texample.com/m/p\t0.2s\nFAIL\texample.com/q [build failed]",
    ["example.com/m/p.TestA"],
  ],
  ["  harness.go:404: testsuite: ./tests/e2e has 2 tests\n    --- FAIL: kuttl/harness/scale (3s)", ["tests/e2e/scale"]],
  ["ERROR cannot reach the server\nPASSED tests/test_a.py::test_x\n0 FAILED", []],
])("finds the failed tests in %j", ([log, ids]) => {
  expect(failuresInLog(log).map(({ id }) => id)).toEqual(ids);
});
