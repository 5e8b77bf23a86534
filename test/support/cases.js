// Many cases in one run of the program, each of which becomes a test of its verdict and of what was printed.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Project, testAssert } from "./cli.js";

/** For a wait that must fail. Those that must pass keep the suite's long timeout. */
export const briefly = (fields) => testAssert({ timeout: 1, ...fields });

/** `says` is texts and patterns that the case's part of the output must hold, and `{ not }` for one it must not. */
export const passes = (files, ...says) => ({ verdict: "PASS", files, says });
export const skips = (files, ...says) => ({ verdict: "SKIP", files, says });
export const fails = (files, ...says) => ({ verdict: "FAIL", files, says });

export function expectText(text, says) {
  for (const said of says) {
    if (said.not) expect(text).not.toMatch(said.not);
    else expect(text).toMatch(said);
  }
}

/** The warnings that name the case's folder, and the lines that were printed under its verdict. */
export function partOf(output, name) {
  const blocks = output.split(/^(?=\S)/m);
  const own = blocks.filter((block) => new RegExp(`^(PASS|FAIL|STOP|SKIP)  ${name}  `).test(block));
  const warnings = blocks.filter((block) => block.startsWith("warning:") && new RegExp(`/${name}[/:]`).test(block));
  return { verdict: own[0]?.slice(0, 4), text: [...warnings, ...own].join("") };
}

/**
 * `cases` maps a test's title to `passes(…)` or `fails(…)`, whose files go in a folder of `t`. `prepare(project)` may
 * give more `args` and `env`. `after` maps titles to more tests, which get the run's `{ project, result }`.
 */
export function describeCases(title, cases, { cluster = "bare", files = {}, args = [], prepare, after = {} } = {}) {
  const entries = Object.entries(cases).map(([what, one], i) => ({ what, name: `c${i}`, ...one }));
  const run = {};
  describe(title, () => {
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads the pattern to learn what a hook needs
    beforeAll(async ({}, suite) => {
      // With `-t`, only the chosen cases run, unless a test of the whole run is chosen too.
      const isChosen = suite.tasks.map(({ mode }) => mode !== "skip");
      const needsAll = isChosen.slice(entries.length).includes(true);
      const chosen = entries.filter((_, i) => needsAll || isChosen[i]);
      run.project = new Project().write(files);
      for (const { name, files } of chosen) {
        const inFolder = Object.entries(files).map(([file, content]) => [`t/${name}/${file}`, content]);
        run.project.write({ [`t/${name}/`]: "", ...Object.fromEntries(inFolder) });
      }
      const more = (await prepare?.(run.project)) ?? {};
      // Nothing on a bare API server finishes deleting a namespace. A slow answer is no case's fault.
      const own = cluster === "bare" ? ["--skip-delete", "--monitors=off"] : ["--disable-monitors=api-disruption"];
      const flags = [...own, "--timeout=90", "--parallel=16", ...args];
      run.result = await run.project.run(["test", "t", ...flags, ...(more.args ?? [])], { cluster, env: more.env });
    });
    afterAll(() => run.project.remove());

    for (const { what, name, verdict, says } of entries) {
      test(what, () => {
        const part = partOf(run.result.stdout, name);
        expect(part.verdict, part.text || run.result.output).toBe(verdict);
        expectText(part.text, [...says, { not: "internal error" }]);
      });
    }

    for (const [what, check] of Object.entries(after)) test(what, () => check(run));

    test("the summary and the exit code agree with the cases", () => {
      const count = (verdict) => entries.filter((one) => one.verdict === verdict).length;
      expect(run.result.stdout).toMatch(new RegExp(`^${count("PASS")} passed, ${count("FAIL")} failed`, "m"));
      expect(run.result).toMatchObject({ code: count("FAIL") > 0 ? 1 : 0, stderr: "" });
    });
  });
}
