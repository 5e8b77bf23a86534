import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { describeFailure, run, start } from "../../../src/process/child.ts";
import { BoundedOutput } from "../../../src/process/output.ts";
import { UserError } from "../../../src/util/errors.ts";
import { eventually, isAlive, pidsOfTree, scratch, stubbornTree } from "../../support/processes.js";

const sh = (script, options) => run("sh", ["-c", script], options);

test("gives the status and both streams, in the folder and environment asked for", async () => {
  const cwd = scratch();
  const seen = { stdout: "", stderr: "" };
  const onOutput = (text, stream) => {
    seen[stream] += text;
  };
  const result = await sh('pwd; echo "$GREETING" >&2; exit 3', { cwd, env: { GREETING: "héllo" }, onOutput });
  expect(result).toMatchObject({ code: 3, signal: null, timedOut: false });
  expect(seen).toEqual({ stdout: `${cwd}\n`, stderr: "héllo\n" });
  expect(result.output).toContain("héllo");
});

test("describes a death by signal", async () => {
  const result = await sh("echo last words; kill -s KILL $$");
  expect(describeFailure("sh", result)).toBe("sh was killed by SIGKILL. Its last output:\n    last words");
});

test("a script can open /dev/stdout and /dev/stderr, and reads an empty input", async () => {
  const result = await sh("set -e; cat /dev/stdin; echo a > /dev/stderr; echo b > /dev/stdout");
  expect(result.code).toBe(0);
  expect(result.output.split("\n").sort()).toEqual(["", "a", "b"]);
});

test("many commands at once lose no output and leak no descriptor", async () => {
  const open = () => readdirSync("/proc/self/fd").length;
  await sh("true");
  const before = open();
  const results = await Promise.all(Array.from({ length: 70 }, (_, i) => sh(`seq 20000; echo end ${i}`)));
  for (const [i, { output }] of results.entries()) expect(output.endsWith(`20000\nend ${i}\n`)).toBe(true);
  await run("no-such-program", []).catch(() => {});
  await eventually(() => expect(open()).toBeLessThanOrEqual(before));
});

test("names why a program cannot start", async () => {
  const file = join(scratch(), "plain");
  writeFileSync(file, "");
  await expect(run("no-such-program", [])).rejects.toEqual(
    new UserError("cannot start no-such-program: no such program"),
  );
  await expect(run(file, [])).rejects.toThrow("it is not executable");
  await expect(sh("true", { cwd: `${file}-absent` })).rejects.toThrow(`there is no folder ${file}-absent`);
  await expect(sh("#".repeat(3e6))).rejects.toThrow("longer than the system allows");
  await expect(sh("true", { env: { TOKEN: "secret\0" } })).rejects.toThrow(/^(?!.*secret).*NUL character/);
});

test("a timeout ends the whole tree and nothing else", async () => {
  const bystander = await start("sleep", ["300"]);
  const file = join(scratch(), "pids");
  const running = sh(`echo begun\n${stubbornTree(file)}`, { timeoutMs: 1500 });
  const pids = await pidsOfTree(file);
  expect(await running).toMatchObject({ timedOut: true, signal: "SIGKILL", output: "begun\n" });
  await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
  expect(isAlive(bystander.pid)).toBe(true);
  await bystander.stop();
});

test("an abort ends the whole tree and rejects with its reason", async () => {
  const file = join(scratch(), "pids");
  const controller = new AbortController();
  const running = sh(stubbornTree(file), { signal: controller.signal });
  const pids = await pidsOfTree(file);
  expect(pids.filter(isAlive)).toEqual(pids);
  controller.abort(new Error("enough"));
  await expect(running).rejects.toThrow("enough");
  await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
  await expect(sh("true", { signal: controller.signal })).rejects.toThrow("enough");
});

test("a command is over when it exits, though what it left behind holds its output open", async () => {
  const child = await start("sh", ["-c", "sleep 300 & echo $!"]);
  expect(await child.exited).toEqual({ code: 0, signal: null });
  const left = Number(child.output.toString());
  expect(isAlive(left)).toBe(true);
  await child.stop();
  await eventually(() => expect(isAlive(left)).toBe(false));
});

test.each([
  ["that ends by itself", "exit 7", 20_000, { code: 7, signal: null }],
  ["that ignores it", "", 50, { code: null, signal: "SIGKILL" }],
])("a graceful stop sends SIGTERM first to a program %s", async (_, trap, graceMs, exit) => {
  const child = await start("sh", ["-c", `trap '${trap}' TERM; sleep 300 & echo ready; wait`]);
  await eventually(() => expect(child.output.toString()).toBe("ready\n"));
  expect(await child.stop(graceMs)).toEqual(exit);
  expect(await child.stop()).toEqual(exit);
});

test("bounded output keeps the same start and end however the text is cut", () => {
  fc.assert(
    fc.property(fc.array(fc.nat(60_000), { maxLength: 8 }), (sizes) => {
      const chunks = sizes.map((size, i) => `${i}ab`.repeat(size).slice(0, size));
      const output = new BoundedOutput();
      for (const chunk of chunks) output.append(chunk);
      const whole = chunks.join("");
      const dropped = whole.length - 65_536;
      const cut = `${whole.slice(0, 16_384)}\n[${dropped} characters left out]\n${whole.slice(-49_152)}`;
      return output.toString() === (dropped > 0 ? cut : whole);
    }),
    { seed: 1 },
  );
});
