// Under GitHub Actions, text from a device, a file or a report is never taken for a workflow command.
import { execFileSync } from "node:child_process";
import { describe } from "vitest";
import { test } from "../../support/cli.js";
import { dialogueText } from "../../support/console-dialogues.js";
import { exchange } from "../../unit/history/support.js";

const onGitHub = { env: { GITHUB_ACTIONS: "true" } };
const command = /##\[|^\s*::stop/m;

describe.concurrent("workflow commands", () => {
  test("from a device are defused on GitHub, and only there", async ({ project, expect }) => {
    project.write({ "box.yml": dialogueText({ initconfig: [], test: ["fw"] }) });
    const args = ["console", "box.yml", "--", "sh", "-c", "echo '##[error]from the device'; echo fw 1.0"];
    const { code, output } = await project.run(args, onGitHub);
    expect([code, output]).toEqual([0, expect.stringContaining("## [error]from the device")]);
    expect(output).not.toMatch(command);
    expect((await project.run(args)).output).toContain("##[error]from the device");
  });

  test("in a question or an error are defused", async ({ project, expect }) => {
    project.write({
      "ask.yml": dialogueText({ initconfig: [], test: ["go"], options: { user_inp: { go: "::stop-commands::x" } } }),
      "bad.yml": dialogueText({ test: ["##[error]x"] }),
    });
    expect((await project.run("console ask.yml -- cat", onGitHub)).stderr).toMatch(/^: :stop-commands/m);
    expect((await project.run("console bad.yml -- cat", onGitHub)).stderr).toContain("## [error]x");
    expect((await project.run(["history", "import", "##[error]x"], onGitHub)).stderr).toContain("## [error]x");
  });

  test("in a test's name are defused, and a runner still gets the name", async ({ project, expect }) => {
    const ids = ["::stop-commands::x", "a ##[error]b"];
    const runs = [{ id: "1", time: "2024-05-01T10:00:00Z", failed: ids }];
    project.write({ ...exchange("x", { tests: ids.map((id) => ({ id })), runs }), changed: "a.txt\n" });
    const run = async (args) => {
      const { code, output, stdout } = await project.run(args, onGitHub);
      expect(code, output).toBe(0);
      expect(output).not.toMatch(command);
      return stdout;
    };
    await run("history import x");
    expect(await run("history stats")).toContain("a ## [error]b");
    expect(JSON.parse(await run("history stats --json")).mostFailing.map(({ id }) => id)).toEqual(ids);
    const select = "select --changed changed --budget 100% --explain --format";
    expect(JSON.parse(await run(`${select} json`)).toSorted()).toEqual(ids);
    expect(await run(`${select} lines`)).toContain("a ## [error]b");
    const words = execFileSync("xargs", ["printf", "%s\\n"], { input: await run(`${select} vitest`) });
    expect(`${words}`.split("\n")).toContain("a ##[error]b");
  });
});
