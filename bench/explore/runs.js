// Runs seatrial for the benchmark. Each run keeps its output, record and findings in a folder of its own.
import { spawnSync } from "node:child_process";
import { closeSync, cpSync, mkdirSync, openSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { dump, load } from "js-yaml";
import { buildOperator } from "../causes/operator.js";
import { eventsOf, scratch } from "../support.js";
import { readExploration } from "./findings.js";

/** A copy of the Go operator that is built already, so that no run builds it or sees what another left. */
export function projectWith(bug) {
  const built = buildOperator(bug);
  const project = join(scratch, bug.name);
  rmSync(project, { recursive: true, force: true });
  cpSync(built, project, { recursive: true, filter: (path) => path !== join(built, "bin") });
  symlinkSync(join(built, "bin"), join(project, "bin"));
  const file = join(project, "seatrial.yaml");
  const config = load(readFileSync(file, "utf8"));
  delete config.controllers[0].build;
  writeFileSync(file, dump(config));
  return project;
}

export function runsOf({ bin, out, maxTime }) {
  function run(name, cwd, args) {
    const folder = join(out, name);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    const [record, output] = [join(folder, "record"), join(folder, "output.txt")];
    const file = openSync(output, "w");
    const { status, signal } = spawnSync(
      process.execPath,
      [bin, ...args, "--record", record, "--artifacts-dir", folder],
      {
        cwd,
        env: { ...process.env, NO_COLOR: "1" },
        stdio: ["ignore", file, file],
      },
    );
    closeSync(file);
    console.error(`${name}: seatrial exited with ${status ?? signal}`);
    return { status, record, output };
  }

  /** A run with no case, or a skipped one, has neither passed nor failed. */
  function test(name, project, args) {
    const { status, record } = run(name, project, ["test", "--local", "--no-history", ...args]);
    if (status !== 0 && status !== 1) return "could not run";
    const verdicts = eventsOf(record).flatMap((event) => (event.type === "case-finished" ? [event.status] : []));
    if (verdicts.length === 0 || verdicts.includes("skipped")) return "did not run";
    return status === 0 ? "passed" : "failed";
  }

  return {
    test,

    /** Gives `error` for a run that could not do its job, so that the other runs still count. */
    explore(name, project, args) {
      const { status, record, output } = run(name, project, ["explore", "--restart", "--max-time", maxTime, ...args]);
      return status === 0 || status === 1 ? readExploration(record) : { error: `could not run: see ${output}` };
    },

    /** `foundIn` is the project that was explored, to which a finding's folder may be relative. */
    testSavedCase(name, project, { folder }, foundIn) {
      if (!folder) return "not saved";
      const path = resolve(foundIn, folder);
      const exactly = `^${basename(path).replace(/[^\w-]/g, "\\$&")}$`;
      return test(name, project, [dirname(path), "--test", exactly]);
    },
  };
}
