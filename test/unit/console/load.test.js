import { writeFileSync } from "node:fs";
import { describe, expect } from "vitest";
import { formatSteps } from "../../../src/console/definition/steps.ts";
import { isDialogueFile } from "../../../src/formats/console/load.ts";
import { toDialogueOperation } from "../../../src/formats/console/step.ts";
import { test } from "./support.js";

const clean = `info:
  version: ["2, b", "1, a"]
  overwatcher revision required: 20181012
markers:
  "box#": shell
  "500": error
  "404": missing
prompts: [shell]
triggers: {}
actions:
  check: [ver]
initconfig: [shell]
test:
  - check
  - error
options: {}
`;

function refusalOf(load) {
  try {
    load();
  } catch (error) {
    return `${error.source?.line ?? ""}: ${error.message}`;
  }
  throw new Error("it was accepted");
}

describe("a file", () => {
  test("keeps its markers' order, and logs only the newest version", ({ bench }) => {
    const { dialogue, warnings } = bench.load(clean);
    expect(dialogue.markers.map(({ label }) => label)).toEqual(["shell", "error", "missing"]);
    expect(dialogue.info.get("version")).toBe("2, b");
    expect(dialogue.options).toMatchObject({ timeoutMs: 300_000, retries: 2, strictStates: true, loops: 1 });
    expect(warnings).toEqual([]);
  });

  test.for([
    ["CRLF and a BOM", `\ufeff${clean.replaceAll("\n", "\r\n")}`],
    ["a directive and markers", `%YAML 1.1\n---\n${clean}...\n`],
    ["an empty document first", `# notes\n---\n---\n${clean}`],
    ["indented", clean.replace(/^(?=.)/gm, " ")],
    ["anchors and merges", `common: &c {check: [ver]}\n${clean.replace("  check: [ver]", "  <<: *c")}`],
  ])("with %s is the same", ([, text], { bench }) => {
    const bare = ({ dialogue }) =>
      JSON.stringify([dialogue, [...dialogue.actions]], (key, value) => (key === "source" ? 0 : value));
    expect(bare(bench.load(text))).toBe(bare(bench.load(clean)));
  });

  // The right-hand sides are what PyYAML 6 and Python 3 print.
  test.for([
    ["y, n, yes, On, off, NO, ~", "y n True True False False None"],
    ["010, 08, 0x1F, 0b11, 1_000, -7, 1:30, 0o7, '010'", "8 08 31 3 1000 -7 90 0o7 010"],
    ["1.50, 1., .5, 1e3, 1.0e+3, 1.0e+16, 0.00001, -.inf, 1.2.3", "1.5 1.0 0.5 1e3 1000.0 1e+16 1e-05 -inf 1.2.3"],
    ["2019-10-25, 2019-1-2T3:04:05.5Z", "2019-10-25 2019-01-02 03:04:05.500000+00:00"],
  ])("sends [%s] as Python prints it, with a warning", ([written, sent], { bench }) => {
    const { dialogue, warnings } = bench.load(clean.replace("[ver]", `[${written}]`));
    expect(
      dialogue.actions
        .get("check")
        .map(({ text }) => text)
        .join(" "),
    ).toBe(sent);
    expect(warnings[0]).toMatch(/^11: .*put it in quotes/);
  });

  test("takes random groups, nested and with steps kept together", ({ bench }) => {
    const { dialogue } = bench.load(clean.replace("- error", "- shuffle: [[check, error], {choose: [check, COUNT]}]"));
    expect(formatSteps(dialogue.test)).toBe("[check, {shuffle: [[check, error], [{choose: [[check], [COUNT]]}]]}]");
  });

  const options = (text) => ["options: {}", `options: {${text}}`];
  const more = (text) => ["options: {}", text];
  const local = (command) => ["[ver]", `[LOCAL, ${JSON.stringify(command)}]\npatterns: {'id (?P<id>.+)': id}`];

  test.for([
    [["- error", "- eror"], /^15: "eror" is not a marker's label, an action or a modifier; did you mean "error"/],
    [["- error", '- "404"'], /^15: .*the label of that text is "missing"/],
    [["initconfig: [shell]", "initconfig: [chek]"], /^12: "chek" is not/],
    [["prompts: [shell]", "prompts: [shel]"], /^8: the prompt "shel" is not the label of any marker/],
    [["triggers: {}", "triggers: {gone: [x]}"], /^9: the trigger "gone" is not/],
    [["[ver]", "ver"], /^11: "check" must be a list/],
    [["[ver]", "[echo a: b]"], /^11: a map here must be .*quote text/],
    [["[ver]", "[{choose: []}]"], /^11: there is nothing to choose/],
    [["[ver]", "[ver"], /^1[12]: invalid YAML/],
    [["[ver]", "[!reload now]"], /^11: the tag !reload means nothing/],
    [['"500"', '""'], /^6: the marker for "error" is blank/],
    [more("patterns: {'a(': x}"), /^16: bad regular expression: missing closing \)/],
    [more("patterns: {'(?=a)b': x}"), /^16: bad regular expression: .*no lookaround/],
    [more("patterns: {'a*': x}"), /^16: the pattern for "x" matches empty text/],
    [more("secrets: {pin: {capture: true}}"), /^16: no pattern captures "pin"/],
    [more("secrets: hunter2"), /^16: secrets must be a map$/],
    [more("target: {pod: db}"), /^16: a pod target needs either a command/],
    [more("target: {tcp: host}"), /^16: tcp must be host:port/],
    [more("target: {telnet: a, baud: 1}"), /^16: a target with telnet has no field "baud"/],
    [options("timeout: soon"), /^16: timeout must be a number of seconds/],
    [options("strictStates: maybe"), /^16: strictStates must be true or false/],
    [["- error\noptions: {}", "- SLEEP_RANDOM\noptions: {sleep_max: 5}"], /^16: sleep_min, 30 s, is more than/],
    [["- error\noptions: {}", "- cfg\noptions: {markers_cfg: {x: cfg}}"], /^15: .*only in initconfig/],
    [local("eval ${id}"), /^11: this LOCAL command would run the device's text/],
    [local('sh -c "echo ${id}"'), /^11: this LOCAL/],
    [local("echo ${id} | bash"), /^11: this LOCAL/],
    [local("true && ${id} now"), /^11: this LOCAL/],
    [local('echo "$(( ${id} + 1 ))"'), /^11: this LOCAL/],
    [[clean, "# nothing\n"], /a dialogue must be a map/],
    [[clean, "markers: {a: b}\n"], /the test has no steps/],
  ])("with %j is refused", ([[before, after], message], { bench }) => {
    expect(refusalOf(() => bench.load(clean.replace(before, () => after)))).toMatch(message);
  });

  test("whose aliases multiply is refused", ({ bench }) => {
    const levels = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]\n`);
    expect(refusalOf(() => bench.load(`a0: &a0 [x]\n${levels.join("")}`))).toMatch(/up to 100,000 values/);
  });

  test.for([
    [["20181012", "20181007"], /^1: revision mismatch/],
    [["  overwatcher revision required: 20181012\n", ""], /^1: info has no "overwatcher revision required"/],
    [['  version: ["2, b", "1, a"]\n', ""], /^1: info has no version/],
    [options("timout: 5"), /^16: there is no option "timout".*did you mean "timeout"/],
    [["triggers:", "trigers:"], /^9: the key "trigers" is ignored/],
    [["[ver]", "[NOPRWAT, ver]"], /^11: NOPRWAT is no modifier/],
    [["prompts: [shell]", "prompts: []"], /^11: the action "check" waits for a prompt/],
    [['"404": missing', '"500": error'], /^7: the key "500" is also on line 6/],
  ])("with %j earns a warning", ([[before, after], message], { bench }) => {
    expect(bench.load(clean.replace(before, after)).warnings).toEqual([expect.stringMatching(message)]);
  });

  test.for([
    ["{telnet: router}", { type: "telnet", host: "router", port: 23 }],
    ["{tcp: '[::1]:3000', endr: true}", { type: "tcp", host: "::1", port: 3000, endr: true }],
    ["{serial: /dev/ttyS0, baud: 9600}", { type: "serial", path: "/dev/ttyS0", baud: 9600 }],
    ["{ssh: 'me@box:2222'}", { type: "ssh", user: "me", host: "box", port: 2222 }],
    ["{command: [sqlite3, -batch, 010]}", { type: "program", command: ["sqlite3", "-batch", "010"] }],
    ["{selector: {app: db}, attach: true}", { type: "pod", labels: { app: "db" } }],
  ])("names the target %s", ([text, target], { bench }) => {
    expect(bench.load(`${clean}target: ${text}\n`).dialogue.target).toEqual(target);
  });

  test("is told from a manifest by its content", ({ bench }) => {
    const files = { "a.yml": clean, "b.yml": "apiVersion: v1\nkind: ConfigMap\ndata:\n  markers: a\n  test: b\n" };
    for (const [name, text] of Object.entries(files)) writeFileSync(bench.path(name), text);
    expect(["a.yml", "b.yml", "absent.yml"].map((name) => isDialogueFile(bench.path(name)))).toEqual([
      true,
      false,
      false,
    ]);
  });

  test.for([
    [clean, /must name its target/],
    [`${clean.replace("options: {}", "options: {infiniteTest: true}")}target: {command: [sh]}`, /an endless test/],
    [`${clean.replace("options: {}", "options: {user_inp: {check: Go}}")}target: {command: [sh]}`, /^14: .*a person/],
  ])("that could never finish is refused as a step: %#", ([text, message], { bench }) => {
    writeFileSync(bench.path("01-a.console.yaml"), text);
    const load = () => toDialogueOperation(bench.path("01-a.console.yaml"), bench.directory, () => {}, {});
    expect(refusalOf(load)).toMatch(message);
  });
});
