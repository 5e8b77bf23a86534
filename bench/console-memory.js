// Resident memory in each quarter of a flood of output, and of an endless test. Linux only.
// Usage: node bench/console-memory.js [SECONDS EACH]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { dialogueText } from "../test/support/console-dialogues.js";
import { device } from "../test/support/console-lab.js";

const seconds = Number(process.argv[2] ?? 60);
const bin = resolve(process.env.SEATRIAL_TEST_BIN ?? "dist/seatrial.js");
const flooded = { triggers: { flap: ["NOTSTRICT"] }, initconfig: [], test: ["fw"], options: { timeout: 0 } };
const trials = {
  "a flood of lines, each with a marker": [flooded, "yes", "eth0: link flap, and some more text to fill the line"],
  "a flood with no line ending": [flooded, "sh", "-c", "yes 'no end in sight' | tr -d '\\n'"],
  "an endless test": [{ test: ["check", "fw"], options: { infiniteTest: true } }, device],
};

console.log("| trial | log written | peak MiB by quarter |\n| --- | --- | --- |");
for (const [name, [sections, ...command]] of Object.entries(trials)) {
  const cwd = mkdtempSync(join(tmpdir(), "memory-"));
  writeFileSync(join(cwd, "trial.yml"), dialogueText(sections));
  const child = spawn(process.execPath, [bin, "console", "trial.yml", "--", ...command], { cwd, stdio: "ignore" });
  const peaks = [0, 0, 0, 0];
  for (let tick = 0; tick < seconds * 4; tick++) {
    await sleep(250);
    const [, kibibytes] = /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"));
    const quarter = Math.floor(tick / seconds);
    peaks[quarter] = Math.max(peaks[quarter], Math.round(kibibytes / 1024));
  }
  child.kill("SIGINT");
  await once(child, "exit");
  const logged = Math.round(statSync(join(cwd, "trial_testresults.log")).size / 2 ** 20);
  console.log(`| ${name} | ${logged} MiB | ${peaks.join(", ")} |`);
  rmSync(cwd, { recursive: true });
}
