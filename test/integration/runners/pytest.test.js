import { rmSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { commit, storedRuns } from "../../unit/history/support.js";
import { selectEdited, timeout, workbench } from "./support.js";

const { project, sh, succeed } = workbench({ PYTHONDONTWRITEBYTECODE: "1", PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1" });
const pytest = 'env PYTHONPATH="$TOOLS/python" python3 -m pytest -p pytest_rerunfailures -p no:cacheprovider';
const module = (body) => `import os, pytest
def ran(name):
    with open(os.environ["RAN"], "a") as log: log.write(name + "\\n")
tries = []
${body}\n`;

beforeAll(async () => {
  commit(project, {
    ".gitignore": "*.xml\n",
    "svc/pytest.ini":
      "[pytest]\npython_classes = Test* check_*\npython_files = test_*.py Check*.py\njunit_suite_name = svc\n",
    "svc/tests/v1.2/test_up.py": module(`class TestUp:
    class TestInner:
        @pytest.mark.parametrize("v", ["1.2::x", "a/b.py"])
        def test_a(self, v): ran("up"); assert "BROKEN" not in os.environ`),
    "svc/tests/API/CheckIt.py": module('class check_lower:\n    def test_a(self): ran("lower")'),
    "svc/tests/test_wobble.py": module('def test_a(): ran("wobble"); tries.append(1); assert len(tries) > 1'),
    "svc/tests/test_old.py": module('def test_a(): ran("old")'),
    "other/tests/test_wobble.py": "",
  });
  await succeed(
    'python3 -m pip install -q --no-compile --target "$TOOLS/python" pytest==9.2.0 pytest-rerunfailures==16.7',
  );
  await sh(`cd svc; BROKEN=1 ${pytest} --reruns 1 --junitxml ../r.xml; true`);
  await succeed("seatrial history import r.xml");
}, timeout);

test("a module is found under its rootdir, and a pass on a rerun is flaky", () => {
  expect(storedRuns(project)).toMatchObject([
    {
      failed: ["svc/tests/v1.2/test_up.py"],
      flaky: ["svc/tests/test_wobble.py"],
      ran: ["API/CheckIt", "test_old", "test_wobble", "v1.2/test_up"].map((name) => `svc/tests/${name}.py`),
    },
  ]);
});

test("exactly the selected modules run, and a deleted one is not asked for", { timeout }, async () => {
  rmSync(project.path("svc/tests/test_old.py"));
  rmSync(project.path("other"), { recursive: true });
  const files = ["API/CheckIt", "v1.2/test_up", "test_old"].map((name) => `svc/tests/${name}.py`);
  const { ran } = await succeed(
    `cd svc; ${selectEdited("pytest", ...files)} --history ../.seatrial/history.db | xargs ${pytest}`,
  );
  expect(ran).toEqual(["lower", "up", "up"]);
});
