// Checks action.yml, and each workflow in the manual, with actionlint. That and shellcheck must be on PATH.
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { dump, load } from "js-yaml";

/** actionlint reads no action's steps, so these become a workflow's. */
function asWorkflow({ inputs, outputs, runs }) {
  const mapValues = (map, change) => Object.fromEntries(Object.entries(map).map(([key, one]) => [key, change(one)]));
  return dump({
    on: { workflow_call: { inputs: mapValues(inputs, () => ({ type: "string" })) } },
    jobs: {
      action: { "runs-on": "ubuntu-latest", outputs: mapValues(outputs, ({ value }) => value), steps: runs.steps },
    },
  });
}

const workflows = { action: asWorkflow(load(readFileSync("action.yml", "utf8"))) };
for (const page of execFileSync("git", ["ls-files", "*.md"], { encoding: "utf8" }).trim().split("\n")) {
  const text = readFileSync(page, "utf8");
  for (const { 1: block, index } of text.matchAll(/^```yaml\n(.*?)^```/gms)) {
    if (!/^jobs:/m.test(block)) continue;
    // Blank lines keep the page's line numbers. As a local action, ours has its inputs checked.
    const padding = "\n".repeat(text.slice(0, index).split("\n").length);
    workflows[`${page.replaceAll("/", "-")}-${padding.length}`] = padding + block.replace(/OWNER\/seatrial@\w+/g, "./");
  }
}

// actionlint passes over the scripts in silence if this is missing.
execFileSync("shellcheck", ["--version"]);
const project = mkdtempSync(join(tmpdir(), "workflows-"));
for (const folder of [".git", ".github/workflows"]) mkdirSync(join(project, folder), { recursive: true });
copyFileSync("action.yml", join(project, "action.yml"));
for (const [name, text] of Object.entries(workflows))
  writeFileSync(join(project, `.github/workflows/${name}.yml`), text);
const { status, error } = spawnSync("actionlint", { cwd: project, stdio: "inherit" });
rmSync(project, { recursive: true });
if (error) throw error;
if (status === 0) console.log(`actionlint passes ${Object.keys(workflows).join(", ")}`);
process.exitCode = status ?? 1;
