// A wait for the controller's answer does not end while the cluster holds that answer up.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll } from "vitest";
import { describeCases, fails, passes } from "../../support/cases.js";
import { configMap, script, testStep, v1 } from "../../support/cli.js";
import { faults, startFaultProxy, when } from "../../support/fault-proxy.js";
import { child, operator, soon } from "./support.js";

const { files, type, widget, done } = operator();
const resizing = (bug, ...checks) => ({
  "00-create.yaml": widget({ bug }),
  "00-assert.yaml": done(),
  "01-resize.yaml": widget({ size: 2 }),
  "01-assert.yaml": checks,
});
const survives = (more) => v1.testAssert({ survives: [child("w-a")], ...more });
const deleted = "ConfigMap w-a must survive";

let proxy;
afterAll(() => proxy?.close());
const behind = (...rules) => ({
  files,
  async prepare(project) {
    proxy?.close();
    proxy = await startFaultProxy("bare", rules);
    project.write({ proxied: proxy.kubeconfig });
    return { args: ["--kubeconfig=proxied"] };
  },
});

describeCases(
  "where a delete takes seconds",
  {
    "survives waits for it": fails(resizing("replaces", survives()), deleted),
    "and so does settled": fails(resizing("replaces", survives({ settled: "2s" })), deleted),
    "which says what it waits for": fails(
      {
        "00-create.yaml": widget({ bug: "replaces" }, "hangs"),
        "00-assert.yaml": configMap("hangs-b"),
        "01-assert.yaml": v1.testAssert({ settled: "500ms" }),
        "02-resize.yaml": widget({ size: 2 }, "hangs"),
        "02-assert.yaml": soon({ timeout: 5, settled: "3s" }),
      },
      /cause: op has waited .* for the answer to delete configmaps hangs-a\n\n/,
      /not settled: op has waited .* for the answer to delete configmaps hangs-a/,
    ),
    "a correct operator passes": passes(resizing("none", survives({ settled: "300ms" }))),
  },
  behind(
    when(
      ({ method, path }) => method === "DELETE" && path.endsWith("/hangs-a"),
      () => {},
    ),
    when(
      ({ method, path }) => method === "DELETE" && path.endsWith("/w-a"),
      faults.holdUntil(() => sleep(3500)),
    ),
  ),
);

const isOperatorsWatch = ({ isWatch, path, headers }) =>
  isWatch && path.endsWith("/widgets") && !headers["user-agent"]?.startsWith("seatrial");
const lateResize = ({ forward }) =>
  forward(async function* (chunks) {
    for await (const chunk of chunks) yield /"size":2|"DELETED"/.test(chunk) ? await sleep(2500, chunk) : chunk;
  });

describeCases(
  "where a change reaches the operator seconds late",
  {
    "survives waits for it": fails(resizing("replaces", survives()), deleted),
    "and settled waits for a deletion": passes({
      "00-create.yaml": widget({ size: 7 }),
      "00-assert.yaml": done(7),
      "01-assert.yaml": v1.testAssert({ settled: "300ms" }),
      "02-delete.yaml": testStep({ delete: [{ ...type, name: "w" }] }),
      "02-assert.yaml": v1.testAssert({ settled: "300ms" }),
      "03-assert.yaml": v1.testAssert({ timeout: 1, logs: [{ controller: "op", contains: "saw the deletion" }] }),
    }),
  },
  behind(when(isOperatorsWatch, lateResize)),
);

const single = operator({ env: { ONE_WORKER: "1" } });
const after = (file) => script(`until [ -e ../../${file} ]; do sleep 0.1; done`);
const queuedBehind = (name, bug) => ({
  "00-create.yaml": single.widget({ bug }),
  "00-assert.yaml": [...single.done(), v1.testAssert({ settled: "300ms" })],
  "01-ready.yaml": script(`touch ../../${name}`),
  "02-wait.yaml": after("held"),
  "03-resize.yaml": single.widget({ size: 2 }),
  "03-assert.yaml": survives(),
});

describeCases(
  "where the only worker is busy with another case",
  {
    "that case passes": passes({
      "00-wait.yaml": after("bad"),
      "01-wait.yaml": after("good"),
      "02-create.yaml": single.widget({}, "first"),
      "02-assert.yaml": configMap("first-b"),
    }),
    "survives waits for its own turn": fails(queuedBehind("bad", "replaces"), deleted),
    "a correct operator passes": passes(queuedBehind("good", "none")),
  },
  {
    files: single.files,
    prepare(project) {
      const resizes = () => proxy.requests.filter(({ body }) => body.includes('"spec":{"size":2}')).length;
      const hold = async () => {
        project.write({ held: "" });
        while (resizes() < 2) await sleep(50);
        await sleep(3500);
      };
      return behind(when(({ body }) => body.includes('"first-a"'), faults.holdUntil(hold), 1)).prepare(project);
    },
  },
);

const deaf = operator({ env: { IGNORES_CHILDREN: "1" } });
const removing = (step) => ({
  "00-create.yaml": deaf.widget({}),
  "01-wait.yaml": after("$NAMESPACE"),
  "02-remove.yaml": step,
  "02-assert.yaml": [soon({ timeout: 5 }), configMap("w-a")],
});

describeCases(
  "where a reconcile is still under way, an operator that does not watch its child",
  {
    "does not undo a step's delete": fails(
      removing(testStep({ delete: [child("w-a")] })),
      "op does not watch configmaps",
    ),
    "nor a command's": fails(removing(script("kubectl -n $NAMESPACE delete cm w-a")), "ConfigMap w-a does not exist"),
  },
  {
    files: deaf.files,
    prepare(project) {
      const looksAt = ({ method, path }) => method === "GET" && path.endsWith("/w-a");
      const holdSecondLook = (request) => {
        if (!looksAt(request) || proxy.requests.filter((one) => looksAt(one) && one.path === request.path).length !== 1)
          return;
        project.write({ [request.path.split("/").at(-3)]: "" });
        return faults.holdUntil(() => sleep(3000));
      };
      return behind(holdSecondLook).prepare(project);
    },
  },
);
