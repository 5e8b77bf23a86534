// 50 prompt-and-command round trips beside expect on the same servers, timed from the first prompt to the last.
// Usage: node bench/console-speed.js [RUNS]. Needs expect, and the packages in .ci/console-packages.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { dialogueText } from "../test/support/console-dialogues.js";
import { ser2net, telnetd } from "../test/support/console-lab.js";

const runs = Number(process.argv[2] ?? 7);
const bin = resolve(process.env.SEATRIAL_TEST_BIN ?? "dist/seatrial.js");
const cwd = mkdtempSync(join(tmpdir(), "speed-"));
const run = (program, args) => promisify(execFile)(program, args, { cwd });
writeFileSync(join(cwd, "trips.yml"), dialogueText({ test: Array(50).fill(["check", "fw"]).flat() }));

async function timeSeatrial({ flags }) {
  await run(process.execPath, [bin, "console", "trips.yml", ...flags]);
  const lines = readFileSync(join(cwd, "trips_testresults.log"), "utf8").split("\n");
  const timeOf = (line) => Date.parse(line.slice(0, 19)) + 1000 * Number(line.slice(19, 26));
  const first = lines.find((line) => line.endsWith("MOVED TO STATE= shell"));
  return timeOf(lines.findLast((line) => line.endsWith("MOVED TO STATE= fw"))) - timeOf(first);
}

// On a socket of its own, which is quicker than the usual spawned client.
async function timeExpect({ port, target }) {
  const enter = target.type === "telnet" ? "\\r" : "\\n";
  const script = `
    log_user 0
    set line [socket 127.0.0.1 ${port}]
    fconfigure $line -translation binary -buffering none
    spawn -noecho -open $line
    expect -timeout 1 "box# " {} timeout { send "${enter}"; expect "box# " }
    expect_after timeout { exit 1 } eof { exit 1 }
    set start [clock microseconds]
    for {set i 0} {$i < 50} {incr i} { send "ver${enter}"; expect "fw 1.0"; expect "box# " }
    puts [expr {([clock microseconds] - $start) / 1000.0}]`;
  writeFileSync(join(cwd, "trips.exp"), script);
  return Number((await run("expect", ["trips.exp"])).stdout);
}

// The least that any Node program would take.
async function timeBareNode({ port, target }) {
  const script = `
    const socket = require("node:net").connect({ host: "127.0.0.1", port: ${port}, noDelay: true });
    const enter = ${JSON.stringify(target.type === "telnet" ? "\r" : "\n")};
    const wake = setTimeout(() => socket.write(enter), 1000);
    let [seen, trips, start] = ["", 0];
    socket.on("data", (bytes) => {
      if (!(seen += bytes).endsWith("box# ")) return;
      clearTimeout(wake);
      [seen, start] = ["", start ?? performance.now()];
      if (trips++ < 50) return socket.write("ver" + enter);
      console.log(String(performance.now() - start));
      socket.destroy();
    });`;
  return Number((await run(process.execPath, ["-e", script])).stdout);
}

const timers = [timeExpect, timeSeatrial, timeBareNode];
const servers = { "busybox telnetd": telnetd, "telnetd, no delay": () => telnetd({ noDelay: true }), ser2net };
const summary = (times) => {
  const sorted = times.toSorted((a, b) => a - b).map(Math.round);
  return `${sorted[sorted.length >> 1]} ms (${sorted[0]} to ${sorted.at(-1)})`;
};
console.log("| server | expect | seatrial | a bare Node socket |\n| --- | --- | --- | --- |");
for (const [name, start] of Object.entries(servers)) {
  const times = timers.map(() => []);
  for (let i = 0; i < 3 * runs; i++) {
    const server = await start();
    times[i % 3].push(await timers[i % 3](server).finally(server.stop));
  }
  console.log(`| ${name} | ${times.map(summary).join(" | ")} |`);
}
console.log(`\nMedians of ${runs} alternating runs; load average ${loadavg()[0].toFixed(1)}.`);
rmSync(cwd, { recursive: true });
