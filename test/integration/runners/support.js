// Runs real test runners on a project whose tests each write their name to the file in $RAN.
import { execFile } from "node:child_process";
import { afterAll, expect } from "vitest";
import { bin, Project } from "../../support/cli.js";

/** With cold caches, on a busy machine. */
export const timeout = 600_000;

export function workbench(env = {}) {
  const [project, tools] = [new Project(), new Project()];
  afterAll(() => {
    project.remove();
    tools.remove();
  });
  tools.write({ seatrial: `#!/bin/sh\nexec "${process.execPath}" "${bin}" "$@"\n` });

  /** Gives `{ code, stdout, output, ran }`. */
  const sh = (script) =>
    new Promise((resolve) => {
      tools.write({ ran: "" });
      const own = { PATH: `${tools.directory}:${process.env.PATH}`, TOOLS: tools.directory, RAN: tools.path("ran") };
      const options = { cwd: project.directory, env: { ...process.env, GITHUB_ACTIONS: undefined, ...own, ...env } };
      execFile("bash", ["-eo", "pipefail", "-c", script], options, (error, stdout, stderr) => {
        const ran = tools.read("ran").split("\n").filter(Boolean).sort();
        resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, output: stdout + stderr, ran });
      });
    });
  const succeed = async (script) => {
    const result = await sh(script);
    expect(result.code, result.output).toBe(0);
    return result;
  };
  return { project, sh, succeed };
}

/** `select` with the smallest budget, which leaves only the tests in these files. */
export const selectEdited = (format, ...files) =>
  `printf '%s\\n' ${files.join(" ")} | seatrial select --changed - --budget 1 --format ${format}`;
