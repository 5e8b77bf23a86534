import { expect } from "vitest";
import { loadConfig } from "../../../src/config/load.ts";
import { monitorSettings } from "../../../src/config/monitors.ts";
import { testStep } from "../../../src/formats/kuttl/schema.ts";
import { test } from "../../support/cli.js";

const head = "apiVersion: seatrial/v1\nkind: TestSuite\ntestDirs: [.]\nmonitors:\n";

async function read(project, lines, flags = {}, save = (text) => text) {
  project.write({ "seatrial.yaml": save(head + lines.map((line) => `  ${line}\n`).join("")), "own.js": "" });
  const config = await loadConfig({ format: "kuttl", suite: { file: project.path("seatrial.yaml") }, monitors: flags });
  return monitorSettings(config.monitors);
}

test.for([
  [["mode: strict"], 5, "must be report, enforce or off"],
  [["disable:", "- restarts", "- hot-loop"], 7, 'did you mean "hot-loops"'],
  [["thresholds:", "  restart: 1"], 6, 'did you mean "restarts"'],
  [["thresholds:", "  disruption: soon"], 6, "must be a duration"],
  [["thresholds:", "  writes: 0"], 6, "at least 1"],
  [["exceptions:", "- monitor: restarts"], 6, "reason is missing"],
  [["exceptions:", "- monitor: restarts", "  reason: ' '"], 7, "must say something"],
  [["exceptions:", "- reason: known", "  monitor: leaks"], 7, 'no monitor "leaks"'],
  [["exceptions:", "- monitor: restarts", "  reason: known", "  name: '('"], 8, "not a regular expression"],
  [["logPatterns:", "- ok", "- '['"], 7, "not a regular expression"],
  [["endpoints:", "- name: web"], 6, "either a url or a service"],
  [["endpoints:", "- name: web", "  url: localhost:80"], 7, "http:// or https://"],
  [["endpoints:", "- name: web", "  service: web"], 7, "NAMESPACE/NAME"],
  [["endpoints:", "- {name: web, service: a/b}", "- {name: web, service: a/c}"], 7, "listed twice"],
  [["modules:", "- path: absent.js"], 6, "no file absent.js"],
  [["modules:", "- {path: own.js, name: restarts}"], 6, "already"],
  [["namespaces: [Prod]"], 5, "not the name of a namespace"],
  [["kinds:", "- {apiVersion: v1, kind: Secret}"], 6, "never watch Secrets"],
  [["sampleInterval: 1ms"], 5, "at least 20ms"],
])("%j is refused at line %i", async ([lines, line, message], { project }) => {
  await expect(read(project, lines)).rejects.toMatchObject({
    message: expect.stringContaining(message),
    source: { file: project.path("seatrial.yaml"), line },
  });
});

test("a bare off, which YAML reads as false, turns monitors off unless a flag turns them on", async ({ project }) => {
  expect(await read(project, ["mode: off"])).toBeUndefined();
  expect(await read(project, ["mode: off"], { mode: "enforce" })).toMatchObject({ isEnforced: true });
});

test("flags choose among the monitors, the user's included", async ({ project }) => {
  const lines = ["modules: [{path: own.js}]", "only: [own, restarts, hot-loops]", "disable: [restarts]"];
  const names = async (flags) => (await read(project, lines, flags)).names;
  expect(await names({})).toEqual(["hot-loops", "own"]);
  expect(await names({ disable: ["own"] })).toEqual(["hot-loops"]);
  expect(await names({ only: ["restarts"] })).toEqual(["restarts"]);
  await expect(names({ mode: "enforce", disable: ["own", "hot-loops"] })).rejects.toThrow("no monitor is left");
});

test("a file with a BOM and CRLF reads the same", async ({ project }) => {
  const lines = ["thresholds: {disruption: 1m30s} # long", "stability: disruptive"];
  const saved = await read(project, lines, {}, (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`);
  expect(saved).toEqual(await read(project, lines));
  expect(saved.thresholds).toMatchObject({ disruption: 90_000, writes: 30 });
});

test("a step may expect disruption from a user's monitor, and not from a misspelt one", () => {
  expect(testStep.shape.expectedDisruption.safeParse(["restarts", "my-own"]).success).toBe(true);
  expect(testStep.shape.expectedDisruption.safeParse(["node-states"]).error.issues[0].message).toContain(
    '"node-state"',
  );
});
