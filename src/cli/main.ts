#!/usr/bin/env node
import { version } from "../data/version.ts";

const argv = process.argv.slice(2);

// Everything else is loaded only when it is needed, and this needs nothing.
if (argv.length === 1 && argv[0] === "--version") {
  console.log(`seatrial ${version}`);
} else {
  const { runProgram } = await import("./program.ts");
  const code = await runProgram(argv);
  // Leftovers of users' scripts could keep us alive, and on macOS a pipe takes its time.
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
  process.exit(code);
}
