import { expect } from "vitest";
import { addToHistory } from "../../../src/history/write.ts";
import { script, test } from "../../support/cli.js";

const names = ["a", "b", "c", "d", "e"];
const casesOf = () =>
  Object.fromEntries(
    names.map((name) => [`t/${name}/00-run.yaml`, script(`echo ${name} >> ../../ran; test ! -e ../../${name}-fails`)]),
  );
const ran = (project) => project.read("ran").split("\n").filter(Boolean);

const shard = (project, which, more = "") =>
  project.run(
    `test t --skip-delete --monitors off --parallel 1 --shard ${which} --record records/${which[0]} ${more}`.trim(),
    {
      cluster: "bare",
    },
  );

test("shards run each case once, and their merge needs all of them", async ({ project }) => {
  project.write(casesOf());
  // One after another, so that each could see in the history what the last has done.
  expect(await shard(project, "1/2")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("has 3 of 5 cases, split evenly"),
  });
  expect(await project.run("report records")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("shard 2 of 2 is missing"),
  });
  await shard(project, "2/2");
  expect(ran(project).sort()).toEqual(names);
  await shard(project, "1/2");
  expect(await project.run("report records --report xml --report-granularity test")).toMatchObject({ code: 0 });
  expect(project.read("kuttl-report.xml").match(/<testcase /g)).toHaveLength(5);
  await project.run("history import records");
  expect((await shard(project, "1/2")).stdout).toContain("split by recorded duration");
});

test("recorded durations decide the split and the order, and a shard without them disagrees", async ({ project }) => {
  project.write(casesOf());
  const seconds = { a: 1, b: 2, c: 4, d: 10, e: 3 };
  const results = names.map((name) => ({ test: `t/${name}`, outcome: "passed", durationMs: seconds[name] * 1000 }));
  addToHistory(project.path(".seatrial/history.db"), [{ runs: [{ id: "old", time: 1, complete: true, results }] }]);
  expect((await shard(project, "1/2")).stdout).toContain("has 1 of 5 cases, split by recorded duration");
  await shard(project, "2/2");
  expect(ran(project)).toEqual(["d", "c", "e", "b", "a"]);
  await shard(project, "2/2", "--no-history");
  expect(await project.run("report records")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("disagreed on the split"),
  });
});

test("an empty shard passes, a skipped case is reported once, and --last-failed keeps the split", async ({
  project,
}) => {
  project.write({ ...casesOf(), "a-fails": "" });
  const flags = "--test ^[ab]$ --exclude b";
  const results = await Promise.all(["1/3", "2/3", "3/3"].map((which) => shard(project, which, flags)));
  expect(results.map(({ code }) => code)).toEqual([1, 0, 0]);
  expect((await project.run("report records")).stdout).toMatch(/^0 passed, 1 failed, 1 skipped/m);
  project.write({ "t/a/00-run.yaml": script("true") });
  expect(await shard(project, "1/3", `${flags} --last-failed`)).toMatchObject({ code: 0 });
  expect(await project.run("report records")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^1 passed, 0 failed, 1 skipped/m),
  });
});
