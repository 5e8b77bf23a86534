// Runs seatrial where every address is a host that answers, and writes down which were reached.
// It changes routes, so it refuses to start anywhere but in a new network namespace.
import { execFileSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { networkInterfaces } from "node:os";

if (Object.keys(networkInterfaces()).length > 0) throw new Error("this is not a new network namespace");
const ip = (words) => execFileSync("ip", words.split(" "), { env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` } });
ip("link set lo up");
ip("route add local default dev lo table main");

writeFileSync("reached", "");
createServer((socket) => {
  appendFileSync("reached", `${socket.localAddress}\n`);
  socket.on("error", () => {}).end();
}).listen(5432, "0.0.0.0");
createSocket("udp4")
  .once("message", () => appendFileSync("reached", "DNS\n"))
  .bind(53);

const [code] = await once(spawn(process.execPath, process.argv.slice(2), { stdio: "inherit" }), "exit");
process.exit(code);
