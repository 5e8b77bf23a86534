#!/usr/bin/env node
import { version } from "../util/version.ts";

const argv = process.argv.slice(2);

// Everything else is loaded only when it is needed, and this needs nothing.
if (argv.length === 1 && argv[0] === "--version") {
  console.log(`seatrial ${version}`);
} else {
  // A run's garbage is short-lived replies, so a young heap that grows costs memory and saves no time.
  if (argv[0] === "test") (await import("node:v8")).setFlagsFromString("--semi-space-growth-factor=1");
  const [{ runProgram }, { withOutput }] = await Promise.all([import("./program.ts"), import("./streams.ts")]);
  // Leftovers of users' scripts could keep us alive.
  process.exit(await withOutput(() => runProgram(argv)));
}
