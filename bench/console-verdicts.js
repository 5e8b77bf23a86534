// Exit codes beside overwatcher's, each run on a real server of its own. Prints a Markdown table.
// Usage: node bench/console-verdicts.js PATH/TO/overwatcher.py [PART OF A NAME]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { dialogues, dialogueText } from "../test/support/console-dialogues.js";
import { ser2net, telnetd } from "../test/support/console-lab.js";

const [peer, filter = ""] = process.argv.slice(2);
if (!peer) throw new Error("give the path of overwatcher.py");
const seatrial = [process.execPath, resolve(process.env.SEATRIAL_TEST_BIN ?? "dist/seatrial.js"), "console"];
const programs = [["python3", "-u", resolve(peer)], seatrial];
const timeoutMs = 90_000;

async function exitCode([program, ...args], { line, code, ...sections }) {
  const server = await (line === "telnet" ? telnetd() : ser2net());
  const cwd = mkdtempSync(join(tmpdir(), "verdict-"));
  writeFileSync(join(cwd, "test.yml"), dialogueText(sections));
  const options = { cwd, stdio: ["ignore", "pipe", "ignore"], timeout: timeoutMs, killSignal: "SIGKILL" };
  const child = spawn(program, [...args, "test.yml", ...server.flags], options);
  if (filter) child.stdout.pipe(process.stderr, { end: false });
  else child.stdout.resume();
  const [status] = await once(child, "close");
  server.stop();
  rmSync(cwd, { recursive: true });
  return status ?? "hangs";
}

const waiting = Object.entries(dialogues).filter(([name]) => name.includes(filter));
const rows = new Map(waiting.map(([name]) => [name, []]));
async function work() {
  for (let next = waiting.shift(); next; next = waiting.shift()) {
    const [name, dialogue] = next;
    for (const program of programs) rows.get(name).push(await exitCode(program, dialogue));
  }
}
await Promise.all(Array.from({ length: 6 }, work));
console.log("| dialogue | overwatcher | seatrial |\n| --- | --- | --- |");
for (const [name, codes] of rows) console.log(`| ${name} | ${codes.join(" | ")} |`);
