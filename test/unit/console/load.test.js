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

  test("sends unquoted commands as they are written", ({ bench }) => {
    const written = ["y", "yes", "Off", "~", "010", "0x1F", "1:30", "1.50", "2019-1-2T3:04:05.5Z"];
    const { dialogue, warnings } = bench.load(clean.replace("[ver]", `[${written.join(", ")}]`));
    expect([dialogue.actions.get("check").map(({ text }) => text), warnings]).toEqual([written, []]);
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
    [[clean, "markers: {a: b}\n"], /^1: the test has no steps/],
    [["  - check\n  - error\n", ""], /^12: the test has no steps; move the steps that check from "initconfig"/],
    [["- check\n  - error", "- COUNT"], /^14: the test types nothing and waits for nothing/],
    [["triggers: {}", "trigers: {error: [x]}"], /^9: a dialogue has no section "trigers"; did you mean "triggers"/],
    [more("Patterns: {oops: panic}"), /^16: .*did you mean "patterns"/],
    [more("secret: [hunter2]"), /^16: .*did you mean "secrets"/],
    [more("forbidden: [panic]"), /^16: .*move what it holds to "markers"/],
    [more("afterwards: [check, missing]"), /^16: .*move its steps to "test"/],
    [more("second: {test: [x]}"), /^16: .*move "test" to the top level/],
    [more("loops: 5"), /^16: .*move it under "options"/],
    [['  "404"', '"404"'], /^7: .*indent it under "markers"/],
    [["markers:", "  patterns: {oops: panic}\nmarkers:"], /^4: the section "patterns" is inside "info"/],
    [["initconfig:", "  initconfig:"], /^12: the section "initconfig" is inside "actions"/],
    [options("patterns: {a: b}"), /^16: the section "patterns" is inside "options"/],
    [options("timout: 5"), /^16: there is no option "timout"; did you mean "timeout"/],
    [options("repeat: 5"), /^16: .*did you mean "loops"/],
    [options("test_seq: [check]"), /^16: there is no option "test_seq"; remove it/],
    [['"404": missing', '"500": missing'], /^7: the key "500" is also on line 6/],
    [more("test: [check]"), /^16: the key "test" is also on line 13/],
    [["[ver]", "[ver]\n  check: [other]"], /^12: the key "check" is also on line 11/],
    [more("---\ntest: [missing]"), /^16: a dialogue is one document/],
    [more("...\ntest: [missing]"), /^17: .*past the end of its document/],
    [["[ver]", "\n    - ver\n      - commit"], /^13: this item is indented too far/],
    [["[ver]", "\n    - ver\n    - #commit"], /this command is empty/],
    [["[ver]", "[NOPRWAT, ver]"], /^11: NOPRWAT is not a modifier; did you mean NOPRWAIT/],
    [["[ver]", "[LOCL, ver]"], /^11: .*did you mean LOCAL/],
    [["[ver]", "[watch_states, ver]"], /^11: .*did you mean WATCH_STATES/],
    [["[ver]", "[ver, missing]"], /^11: "missing" would be typed at the device, though it names a state/],
    [["[ver]", "[other]\n  other: [ver]"], /^11: "other" would be typed at the device, though it names an action/],
    [["[ver]", '["get ${tunel}"]\nvalues: {tunnel: a}'], /^11: \$\{tunel\} is not defined; did you mean \$\{tunnel\}/],
    [['404": missing', '404": check'], /^14: "check" is both an action and a marker's label/],
    [['"404"', '"ERROR.*disk"'], /^7: the marker for "missing" looks like a regular expression/],
    [['"404"', '"panic|oops"'], /^7: .*move it to "patterns"/],
    [['"404": missing', '"no ${id}": missing\nvalues: {id: a}'], /^7: \$\{id\} is filled in only in commands/],
    [['"404"', '"not\\rfound"'], /^7: a marker cannot hold a line break/],
    [more("patterns: {'panic\\r?\\n': x}"), /^16: the pattern for "x" can never match its line break/],
    [more('patterns: {"\\bpanic\\b": x}'), /^16: .*a backspace; use single quotes/],
    [more("patterns: {'owes $5': x}"), /^16: .*write \\\$$/],
    [more("patterns: {'got ^C': x}"), /^16: .*write \\\^$/],
  ])("with %j is refused", ([[before, after], message], { bench }) => {
    expect(refusalOf(() => bench.load(clean.replace(before, () => after)))).toMatch(message);
  });

  test.for([
    more("ticket: ABC-1\nteam: [red, blue]\nstrict: &unused"),
    more("options: {strict: false}"),
    ["prompts:", "author: me\nprompts:"],
    ["actions:\n  check: [ver]", "tests: {a: &a [ver]}\nactions:\n  check: *a"],
    ['"404": missing', '"404": missing\n  "404": missing'],
    ["markers:", "  notes: a\n  notes: b\n  test: boot\nmarkers:"],
    ["[ver]", '[missing, "LOCAL ", LOGIN, locale, save]\n  save: [save now]'],
    ["[ver]", '["for i in a; do echo ${i} ${ID}; done"]\nvalues: {id: a}'],
    ['"500"', '"a.*b"'],
    ['"404"', '"[FAIL] C:\\\\data... 1|2 (a+b) ^C"'],
    more("patterns: {'^a[^\\n$]*\\$ ?(\\n|$)': x, '^\\s*b\\r?$': x, 'c\\\\n': x, '(?i)^d$|^e': x}"),
  ])("with %j loses nothing, and loads", ([before, after], { bench }) => {
    expect(bench.load(clean.replace(before, () => after)).warnings).toEqual([]);
  });

  test("whose aliases multiply is refused", ({ bench }) => {
    const levels = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]\n`);
    expect(refusalOf(() => bench.load(`a0: &a0 [x]\n${levels.join("")}`))).toMatch(/up to 100,000 values/);
  });

  test.for([
    [["20181012", "20181007"], /^1: revision mismatch/],
    [["  overwatcher revision required: 20181012\n", ""], /^1: info has no "overwatcher revision required"/],
    [['  version: ["2, b", "1, a"]\n', ""], /^1: info has no version/],
    [options("colour: red"), /^16: there is no option "colour", so it is ignored/],
    [["[ver]", "[CUONT, ver]"], /^11: CUONT is not a modifier/],
    [["prompts: [shell]", "prompts: []"], /^11: the action "check" waits for a prompt/],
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
    [
      `${clean.replace("- check", "- plug").replace("options: {}", "options: {user_inp: {plug: Go}}")}target: {command: [sh]}`,
      /^14: .*a person/,
    ],
  ])("that could never finish is refused as a step: %#", ([text, message], { bench }) => {
    writeFileSync(bench.path("01-a.console.yaml"), text);
    const load = () => toDialogueOperation(bench.path("01-a.console.yaml"), bench.directory, () => {}, {});
    expect(refusalOf(load)).toMatch(message);
  });
});
