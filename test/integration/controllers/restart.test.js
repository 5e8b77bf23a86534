import { expect, vi } from "vitest";
import { toControllers } from "../../../src/operator/controllers.ts";
import { LocalOperators } from "../../../src/operator/index.ts";
import { test } from "../../support/cli.js";

const script = `trap 'echo term; exit' TERM; [ -e broken ] && exit 3; echo "up $PORT"; sleep 99 & wait`;

async function started(project) {
  const entry = (name) => ({ name, script, directory: project.directory, ready: { log: "^up" } });
  const context = {
    ...{ namespace: "ns", kubeconfig: "", path: process.env.PATH, signal: new AbortController().signal },
    ...{ log() {}, onOutput() {}, onInterval() {}, causeOf() {}, warn: vi.fn(), onDeath: vi.fn() },
    connect: vi.fn(async () => ""),
    hideSecrets: (text) => text,
    logDirectory: project.directory,
  };
  const controllers = toControllers({ controllers: [{ ...entry("a"), ports: ["PORT"] }, entry("b")] });
  const operators = new LocalOperators(controllers, context);
  await operators.start();
  return { operators, context };
}

test("a restart keeps the ports and the log, and is no death, even as a crash", async ({ project }) => {
  const { operators, context } = await started(project);
  await operators.restart({ name: "a", crash: true });
  await operators.restart();
  await expect(operators.restart({ name: "c" })).rejects.toThrow("no controller c is running");
  await operators.stop();
  const [up] = project.read("controller-a.log").split("\n");
  expect(up).toMatch(/^up \d+$/);
  expect(project.read("controller-a.log")).toBe(`${up}\n${up}\nterm\n${up}\nterm\n`);
  expect(project.read("controller-b.log")).toBe(`${up}\nterm\n${up}\nterm\n`);
  expect(context.connect).toHaveBeenCalledTimes(5);
  expect([context.onDeath.mock.calls, context.warn.mock.calls]).toEqual([[], []]);
});

test("a controller that does not come back ends the run", async ({ project }) => {
  const { operators, context } = await started(project);
  project.write({ broken: "" });
  await expect(operators.restart({ name: "b" })).rejects.toThrow("exited with status 3 before it was ready");
  await operators.stop();
  expect(context.onDeath).toHaveBeenCalledOnce();
});

test("a stop during a restart starts nothing more", async ({ project }) => {
  const { operators, context } = await started(project);
  const refused = expect(operators.restart({ crash: true })).rejects.toThrow("have been stopped");
  await operators.stop();
  await refused;
  expect(project.read("controller-a.log")).toMatch(/^up \d+\n$/);
  expect(context.onDeath).not.toHaveBeenCalled();
});
