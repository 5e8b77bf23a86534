// The dialogues that are compared with overwatcher, on the same real servers.
import { dialogues } from "../../support/console-dialogues.js";
import { needs, ser2net, telnetd } from "../../support/console-lab.js";
import { test } from "./support.js";

const cases = Object.entries(dialogues)
  .filter(([name]) => name !== "an undefined state")
  .flatMap(([name, { code, strict, ...rest }]) => [
    [name, code, false, rest],
    ...(strict === undefined ? [] : [[`${name}, if strict,`, strict, true, rest]]),
  ]);

test.concurrent.for(cases)("%s gives %i", async ([, code, strict, { line, ...sections }], { bench, expect, skip }) => {
  needs({ skip }, "busybox", "socat", "ser2net");
  const { target } = bench.keep(await (line === "telnet" ? telnetd() : ser2net()));
  const outcome = await bench.run(sections, target, { strict, timeoutMs: code === 2 ? 1000 : undefined });
  expect(outcome.exitCode, outcome.log).toBe(code);
});
