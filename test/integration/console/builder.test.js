import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { runInNewContext } from "node:vm";
import ts from "typescript";
import { describe } from "vitest";
import { dialogue } from "../../../src/console/builder.ts";
import { onTerminal, test } from "../../unit/console/support.js";

const box = dialogue("box")
  .prompt("shell", "box#")
  .marker("version", /FW (?<version>[\d.]+)/i)
  .marker("panic", "panic")
  .action("check", "ver")
  .initconfig("shell")
  .options({ timeoutMs: 20_000 });

describe.concurrent("the builder", () => {
  test("runs actions, code, triggers and modifiers of its own, and returns", async ({ expect }) => {
    const seen = [];
    const outcome = await box
      .marker("flap", "link flap")
      .modifier("NOTE", ({ values }) => seen.push(values.get("version")))
      .trigger("flap", "NOTSTRICT", "COUNT", "NOTE")
      .test("check", "version", "NOTE", async (device) => {
        await device.run("warn");
        await device.run(`say fw ${device.values.get("version")}.1`);
        await device.wait("version");
      })
      .on("ok", () => seen.push("ok"))
      .on("failed", () => seen.push("failed"))
      .run(onTerminal);
    expect(outcome).toMatchObject({ result: "ok", exitCode: 0, values: { version: "1.0.1" }, counts: { flap: 1 } });
    expect(seen).toEqual(["1.0", "1.0", "ok"]);
  });

  test("is always strict, and leaves its base as it was", async ({ expect }) => {
    const crashing = box.action("crash", "crash").test("crash");
    expect((await crashing.run(onTerminal)).problem.message).toMatch(/the state panic was seen/);
    expect((await crashing.options({ strict: false }).run(onTerminal)).result).toBe("failed");
    expect(() => box.options({ timeout: 5 })).toThrow('there is no option "timeout"; did you mean "timeoutMs"?');
    expect(() => box.test("crash").build()).toThrow(/"crash" is not a marker's label/);
  });

  test.for([
    ["failed", 1, /^no cable$/, () => Promise.reject(new Error("no cable"))],
    ["failed", 1, /^not yet$/, () => runInNewContext('Promise.reject("not yet")')],
    ["failed", 1, /panic was seen/, (device) => device.run("crash").then(() => device.finish("ok", 0))],
    ["skipped", 77, /ended itself as "skipped"/, (device) => device.finish("skipped", 77)],
    ["timeout", 2, /waiting for .* to return/, () => new Promise(() => {})],
    ["failed", 1, /without awaiting/, (device) => void device.wait("panic")],
  ])("code may end the test as %s, %i, %s", async ([result, exitCode, message, hook], { expect }) => {
    const outcome = await box.options({ timeoutMs: 1500, retries: 0 }).test(hook, "check").run(onTerminal);
    expect(outcome).toMatchObject({ result, exitCode, problem: { message: expect.stringMatching(message) } });
  });
});

// By itself, since it would hold up the timers of others.
describe("the builder's types", () => {
  test("an undefined name does not compile", ({ bench, expect }) => {
    const builder = fileURLToPath(new URL("../../../src/console/builder.ts", import.meta.url));
    const lines = [
      `import { dialogue } from ${JSON.stringify(builder)};`,
      'const box = dialogue("box").prompt("shell", "#").action("check", "ver", { choose: ["a", ["b", "c"]] });',
      'box.trigger("shell", "COUNT").test("check", "shell", "SLEEP_RANDOM", (device) => device.wait("shell"));',
      'box.test("chek");',
      'box.trigger("check", "x");',
      'box.test((device) => device.wait("login"));',
      'box.test({ shuffle: ["check", ["shell", "nope"]] });',
    ];
    writeFileSync(bench.path("use.mts"), lines.join("\n"));
    // Only the two files that make up the builder's type are read, which keeps this quick.
    const roots = [bench.path("use.mts"), builder, builder.replace("console/builder", "plan/dialogue")];
    const options = {
      strict: true,
      noResolve: true,
      types: [],
      lib: ["lib.es2022.d.ts"],
      module: ts.ModuleKind.NodeNext,
    };
    const program = ts.createProgram(roots, { ...options, allowImportingTsExtensions: true, noEmit: true });
    const file = program.getSourceFile(roots[0]);
    const faults = program
      .getSemanticDiagnostics(file)
      .map(({ start }) => file.getLineAndCharacterOfPosition(start).line + 1);
    expect(faults).toEqual([4, 5, 6, 7]);
  });
});
