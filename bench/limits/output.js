// Trials in which a program prints far too much. They need a cluster.
const flood = (mebibytes, source = "yes") => `${source} | head -c ${mebibytes * 2 ** 20}`;
const unbroken = "tr '\\0' x </dev/zero";
const own = (kind, fields) => JSON.stringify({ apiVersion: "seatrial/v1", kind, ...fields });

const suite = (config, files, says) => ({
  args: "test --no-history",
  files: {
    "seatrial.yaml": own("TestSuite", { testDirs: ["cases"], timeout: 300, ...config }),
    ...Object.fromEntries(Object.entries(files).map(([name, text]) => [`cases/a/${name}`, text])),
  },
  says,
});
const commands = (...list) => ({ "00-a.yaml": own("TestStep", { commands: list }) });
const untilDone = { script: "touch ../../go; until [ -f ../../done ]; do sleep 0.1; done" };

export const floods = {
  "command: 256 MiB of lines": () =>
    suite({}, commands({ script: `${flood(256)}; exit 1` }), /characters left out|are in the record/),
  "command: 256 MiB in one line": () =>
    suite({}, commands({ script: `${flood(256, unbroken)}; exit 1` }), /characters left out|are in the record/),
  "command: 256 MiB to check": () =>
    suite({}, commands({ script: flood(256), stdout: { notContains: "n" } }), /16 MiB, too much to check/),
  "command: 256 MiB in the background": () =>
    suite(
      {},
      commands({ script: `${flood(256)}; touch ../../done`, background: true }, untilDone, { command: "false" }),
      /first 64 MiB is left out/,
    ),
  "command: 256 MiB in the set-up": () =>
    suite({ commands: [{ script: flood(256, unbroken) }] }, commands({ command: "true" }), /1 passed/),
  "controller: 256 MiB of lines to check": () =>
    suite(
      {
        controllers: [
          {
            name: "op",
            script: `until [ -f go ]; do sleep 0.1; done; ${flood(256, "yes reconciled the object in its namespace")}; touch done; exec sleep 999`,
          },
        ],
      },
      {
        ...commands(untilDone),
        "00-assert.yaml": own("TestAssert", { timeout: 1, logs: [{ controller: "op", notContains: "panic" }] }),
      },
      /16 MiB in this case, too much to check/,
    ),
  "console: 64 MiB before the prompt": () =>
    suite(
      {},
      {
        "00-a.console.yaml": JSON.stringify({
          target: { command: ["sh", "-c", `${flood(64, unbroken)}; printf '\\n> '; sleep 999`] },
          markers: { "> ": "ready" },
          test: ["ready"],
          options: { timeout: 300 },
        }),
      },
      /1 passed/,
    ),
};
