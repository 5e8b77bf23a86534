// The dialogues that are compared with overwatcher, on the same real servers.
import { dialogues } from "../../support/console-dialogues.js";
import { needs, ser2net, telnetd } from "../../support/console-lab.js";
import { test } from "../../unit/console/support.js";

const cases = Object.entries(dialogues)
  .filter(([name]) => name !== "an undefined state")
  .map(([name, { code, ...rest }]) => [name, code, rest]);

test.concurrent.for(cases)("%s gives %i", async ([, code, { line, ...sections }], { bench, expect, skip }) => {
  needs({ skip }, "busybox", "socat", "ser2net");
  const { target } = bench.keep(await (line === "telnet" ? telnetd() : ser2net()));
  const outcome = await bench.run(sections, target, { timeoutMs: code === 2 ? 1000 : undefined });
  expect(outcome.exitCode, outcome.log).toBe(code);
});
