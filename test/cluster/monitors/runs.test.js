// Monitors around `seatrial test`, as a user meets them.
import { XMLParser } from "fast-xml-parser";
import { expect } from "vitest";
import { apiOf, unique } from "../../support/api.js";
import { configMap, script, test, testAssert, v1 } from "../../support/cli.js";

const local = { cluster: "local" };
// Only the cases' own namespaces, since other tests inject faults in this cluster too.
const suite = (monitors, more) => ({
  "seatrial.yaml": v1.testSuite({
    testDirs: ["tests"],
    skipDelete: true,
    monitors: { namespaces: [], only: ["repeated-events"], ...monitors },
    ...more,
  }),
});
const nagging = [
  "apiVersion: v1\nkind: Event\nmetadata: {name: e}\nreason: Nagging\nmessage: again <&>\ncount: 21",
  "involvedObject: {kind: Pod, name: p, namespace: {{ .Namespace }} }\n",
].join("\n");
// A finding belongs to the cases that run when it arrives.
const untilFound = script(
  'until [ "$UNMONITORED" ] || grep -qs "came 21 times" ../../r/* ../../.seatrial/runs/*/*; do sleep 0.2; done',
  { timeout: 90 },
);
const nags = (name = "nags") => ({
  [`tests/${name}/00-nag.gotmpl.yaml`]: nagging,
  [`tests/${name}/01-wait.yaml`]: untilFound,
});
const casesOf = (project) =>
  project
    .read("kuttl-report.xml")
    .match(/<testcase [^>]*/g)
    .map((tag) => /\bname="([^"]*)"/.exec(tag)[1]);

test.concurrent("a finding is shown by default, and changes neither the exit code nor the JUnit cases", async ({
  project,
}) => {
  project.write({ ...suite(), ...nags() });
  const off = await project.run("test --report xml --monitors off", { ...local, env: { UNMONITORED: "1" } });
  const unmonitored = casesOf(project);
  const shown = await project.run("test --report xml", local);
  expect([off.code, shown.code]).toEqual([0, 0]);
  expect(off.output).not.toMatch(/monitor/);
  expect(shown.output).toMatch(/WARN {2}monitor repeated-events.*\n.*came 21 times.*\n.*while nags ran/);
  expect(casesOf(project)).toEqual(unmonitored);
});

test.concurrent("under enforce it fails the run and a case of its own, and a replay says the same", async ({
  project,
}) => {
  project.write({ ...suite({ mode: "enforce" }), ...nags() });
  const { code, output } = await project.run("test --report xml,tap --record r", local);
  expect(code).toBe(1);
  expect(output).toMatch(/FAIL {2}monitor repeated-events: an Event repeated too often/);
  expect(output).toContain("1 passed, 0 failed, 1 monitor check failed");
  const { testsuites } = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: "" }).parse(
    project.read("kuttl-report.xml"),
  );
  expect(testsuites.failures).toBe("1");
  expect(testsuites.testsuite.at(-1).testcase).toMatchObject([
    {
      name: "repeated-events: no Event repeats pathologically",
      failure: { message: expect.stringContaining("again <&>") },
    },
    { name: "repeated-events: runs without error" },
  ]);
  expect(project.read("kuttl-report.tap")).toContain("not ok 2 - monitors/repeated-events");
  expect(output).toContain((await project.run("report r")).stdout);
});

test.concurrent("a failed case lists the findings that overlap it, and not those from before", async ({ project }) => {
  const fails = [testAssert({ timeout: 1 }), configMap("absent")];
  project.write({ ...suite(), ...nags("a"), "tests/a/02-assert.yaml": fails, "tests/b/00-assert.yaml": fails });
  const { output } = await project.run("test --parallel 1 --report xml", local);
  const [, first, second] = output.split(/^FAIL {2}[ab] {2}in /m);
  expect(first).toMatch(/monitors found, while it ran:\n +repeated-events: an Event about Pod/);
  expect(second).not.toContain("monitors found");
  expect(project.read("kuttl-report.xml").match(/monitors found/g)).toHaveLength(1);
});

test.concurrent.for([
  [
    "an exception",
    { exceptions: [{ monitor: "repeated-events", kind: "Pod", message: "Nag+ing", reason: "known" }] },
    0,
  ],
  ["an exception for something else", { exceptions: [{ monitor: "repeated-events", kind: "Po", reason: "known" }] }, 1],
  ["a higher threshold", { thresholds: { repeatedEvents: 21 } }, 0],
  ["a disruptive suite", { stability: "disruptive" }, 0],
])("with %s", async ([, monitors, code], { project }) => {
  project.write({ ...suite({ mode: "enforce", ...monitors }), "tests/a/00-nag.gotmpl.yaml": nagging });
  expect(await project.run("test", local)).toMatchObject({ code });
});

test.concurrent("a step's expected damage is excused, and another case's is not", async ({ project }) => {
  const step = v1.testStep({ expectedDisruption: ["repeated-events"] });
  project.write({
    ...suite({ mode: "enforce" }),
    "tests/declares/00-nag.gotmpl.yaml": [step, nagging],
    "tests/silent/00-nag.gotmpl.yaml": nagging,
  });
  const { code, output } = await project.run("test", local);
  expect(code).toBe(1);
  expect(output).toMatch(/-declares-.*\n.*excused: step 0-nag\S* expects it/);
  expect(output).toMatch(/-silent-.*\n.* ran\n/);
});

test.concurrent("two runs at once do not see each other's faults", async ({ project }) => {
  const [nagged, quiet] = [project.path("nagged"), project.path("quiet")];
  const until = (file) => script(`until [ -e ${file} ]; do sleep 0.1; done`);
  project.write({
    ...suite({ mode: "enforce", namespaces: undefined }, { timeout: 90 }),
    "one/nags/00-wait.yaml": until(quiet),
    "one/nags/01-nag.gotmpl.yaml": nagging,
    "one/nags/02-tell.yaml": script(`touch ${nagged}`),
    "two/calm/00-tell.yaml": script(`touch ${quiet}`),
    "two/calm/01-wait.yaml": until(nagged),
  });
  const [one, two] = await Promise.all([project.run("test one", local), project.run("test two --verbose", local)]);
  const [namespace] = /\S+-nags-\w+/.exec(one.output);
  expect(two.output).toContain("PASS  calm");
  expect(two.output).not.toContain(namespace);
});

const role = (name) => `kubectl create clusterrole ${name} --verb=get --resource=pods`;

test.concurrent("what a case leaves behind is leaked; what set-up, a stranger or --skip-delete keeps is not", async ({
  project,
  onTestFinished,
}) => {
  const id = unique("leak");
  const api = apiOf("local");
  const roles = "/apis/rbac.authorization.k8s.io/v1/clusterroles";
  onTestFinished(async () => {
    for (const { metadata } of (await api.get(roles)).items) {
      if (metadata.name.startsWith(id)) await api.delete(`${roles}/${metadata.name}`);
    }
  });
  const commands = [{ script: role(`${id}-setup-$RUN`) }];
  project.write({
    ...suite({ mode: "enforce", only: ["leaked-objects"] }, { skipDelete: false, commands }),
    "tests/a/00-leak.yaml": [
      script(
        `${role(`${id}-command-$RUN`)}; ${role(`${id}-$NAMESPACE`)} >/dev/null; ${role(`${id}-stranger-$RUN`)} >/dev/null`,
      ),
    ],
    "tests/a/01-tidy.gotmpl.yaml": `apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: ${id}-tidy-{{ .Namespace }} }\n`,
  });
  const [cleaned, kept] = await Promise.all([
    project.run("test", { ...local, env: { RUN: "1" } }),
    project.run("test --skip-delete", { ...local, env: { RUN: "2" } }),
  ]);
  expect([cleaned.code, kept.code]).toEqual([1, 0]);
  expect(cleaned.output.match(/ClusterRole .* is left behind.*/g)).toEqual([
    `ClusterRole ${id}-command-1, made by kubectl-create, is left behind: a test's command created it`,
    expect.stringMatching(/-a-\w+, made by kubectl-create, is left behind: it names the namespace/),
  ]);
});

test.concurrent("the accounts that the controller manager makes for itself are no leak, and a look-alike is", async ({
  project,
  onTestFinished,
}) => {
  const names = ["ttl-controller", "token-cleaner", `${unique("own")}-controller`];
  const accounts = "/api/v1/namespaces/kube-system/serviceaccounts";
  onTestFinished(() => Promise.all(names.map((name) => apiOf("local").delete(`${accounts}/${name}`))));
  // As the controller manager makes them: with only a name, and so with no managedFields.
  const creates = names.map((name) => `kubectl create serviceaccount -n kube-system ${name} > /dev/null`);
  const monitors = { mode: "enforce", only: ["leaked-objects"], exclusive: true, namespaces: ["kube-system"] };
  project.write({ ...suite(monitors, { skipDelete: false }), "tests/a/00-start.yaml": script(creates.join("; ")) });
  const { code, output } = await project.run("test", local);
  expect(output.match(/ServiceAccount \S+ is left behind/g)).toEqual([
    `ServiceAccount kube-system/${names[2]} is left behind`,
  ]);
  expect(code).toBe(1);
});

test.concurrent("a run that removes its namespace makes every check, however short it is", async ({ project }) => {
  const only = ["leaked-objects", "deprecated-apis", "leader-leases"];
  project.write({ ...suite({ only }, { skipDelete: false }), "tests/a/00-a.yaml": configMap("a") });
  expect(await project.run("test --record r", local)).toMatchObject({ code: 0 });
  expect(project.read("r/events.jsonl")).toContain('"monitor":"deprecated-apis"');
  expect(project.read("r/events.jsonl")).not.toMatch(/so short a run|the run ended before any/);
});

test.concurrent("a local controller's panic is found", async ({ project }) => {
  const controllers = [{ name: "op", command: "sh op.sh" }];
  project.write({
    ...suite({ mode: "enforce", only: ["log-patterns"] }, { controllers }),
    "op.sh": "echo 'Observed a panic in reconciler'; exec sleep 600\n",
    "tests/a/00-assert.yaml": v1.testAssert({ logs: [{ controller: "op", contains: "panic" }] }),
  });
  const { code, output } = await project.run("test", local);
  expect(output).toMatch(/^FAIL {2}monitor log-patterns: .*\n {2}op panicked: Observed a panic in reconciler\n/m);
  expect(code).toBe(1);
});
