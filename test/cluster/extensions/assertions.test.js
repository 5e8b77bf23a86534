import { describeCases, fails, passes } from "../../support/cases.js";
import { configMap, script, testAssert, v1 } from "../../support/cli.js";
import { anyConfigMap, held, object } from "../kuttl/support.js";
import { kubectl, soon } from "./support.js";

const web = (name, state) => configMap(name, { state }, { labels: { app: "web" } });
const anyWebOn = anyConfigMap({ app: "web" }, { state: "on" });
const mixed = [web("a", "on"), web("b", "off")];
const bothOn = [web("a", "on"), web("b", "on")];
const role = (...verbs) =>
  object("rbac.authorization.k8s.io/v1", "Role", "r", {
    rules: verbs.map((verb) => ({ apiGroups: [""], resources: ["pods"], verbs: [verb] })),
  });
const wanted = (...verbs) => ({ ...role(), rules: verbs.map((verb) => ({ verbs: [verb] })) });
const absent = { $absent: true };
const turn = (state) => `${kubectl} patch cm a -p '{"data":{"state":"${state}"}}'`;

describeCases("matching", {
  "match: all holds when all do": passes({
    "0-a.yaml": bothOn,
    "0-assert.yaml": [v1.testAssert({ match: "all" }), anyWebOn],
  }),
  "match: all names the one that does not": fails(
    { "0-a.yaml": mixed, "0-assert.yaml": [soon({ match: "all" }), anyWebOn] },
    "1 of 2 do not, such as ConfigMap b",
    /actual +"off"/,
  ),
  "match: all needs at least one": fails(
    { "0-assert.yaml": [soon({ match: "all" }), anyWebOn] },
    "there is no ConfigMap with app=web",
  ),
  "count counts matches, not candidates": passes({
    "0-a.yaml": mixed,
    "0-assert.yaml": [v1.testAssert({ count: 1 }), anyWebOn],
  }),
  "too many fail a count": fails(
    { "0-a.yaml": bothOn, "0-assert.yaml": [soon({ count: 1 }), anyWebOn] },
    "and 2 do: a, b",
  ),
  "too few fail a count": fails(
    { "0-a.yaml": mixed, "0-assert.yaml": [soon({ count: 2 }), anyWebOn] },
    "next closest is ConfigMap b",
  ),
  "a count with nothing to count is an error": fails(
    { "0-assert.yaml": [v1.testAssert({ count: 1 }), configMap("a")] },
    "count needs an assertion without a name",
  ),
  "an unordered list needs only its items": passes({
    "0-a.yaml": role("get", "list", "watch"),
    "0-assert.yaml": [v1.testAssert({ unordered: true }), wanted("watch", "get")],
  }),
  "two items cannot share one match": fails(
    { "0-a.yaml": role("get", "list"), "0-assert.yaml": [soon({ unordered: true }), wanted("get", "get")] },
    'an item {verbs: ["get"]}',
  ),
  "only the listed paths are unordered": fails(
    { "0-a.yaml": role("get", "list"), "0-assert.yaml": [soon({ unordered: ["status.conditions"] }), wanted("list")] },
    "must match in length and order",
  ),
  "a field may have to be absent, and so may its map": passes({
    "0-a.yaml": web("a", "on"),
    "0-assert.yaml": [v1.testAssert({}), configMap("a", { other: absent }, { annotations: { note: absent } })],
  }),
  "a field that must be absent and is not": fails(
    { "0-a.yaml": web("a", "on"), "0-assert.yaml": [soon(), configMap("a", { state: absent })] },
    /expected +\(absent\)\n +actual +"on"/,
  ),
  "without seatrial/v1 the matcher is plain data": fails({
    "0-a.yaml": web("a", "on"),
    "0-assert.yaml": [testAssert({ timeout: 1 }), configMap("a", { other: absent })],
  }),
  "an unknown field of seatrial/v1 is an error": fails(
    { "0-assert.yaml": v1.testAssert({ macth: "all" }) },
    'did you mean "match"',
  ),
  "our field under kuttl's version is refused": fails(
    { "0-a.yaml": mixed, "0-assert.yaml": [testAssert({ match: "all" }), anyWebOn] },
    "it needs apiVersion seatrial/v1",
  ),
  "every TestAssert of seatrial/v1 counts, wherever it is": fails(
    { "0-assert.yaml": soon(), "0-errors.yaml": soon({ commands: [{ command: "false" }] }) },
    "0-errors.yaml",
    "exited with status 1",
  ),
});

describeCases("time", {
  "checks that go on holding pass": passes({
    "0-a.yaml": web("a", "on"),
    "0-assert.yaml": [v1.testAssert({ consistently: "500ms" }), web("a", "on")],
  }),
  "a lapse fails them, however short": fails(
    {
      "0-a.yaml": web("a", "on"),
      "1-assert.yaml": [
        // The second run of this command is the first after the checks held.
        v1.testAssert({
          consistently: "80s",
          commands: [{ script: `if [ -e once ]; then ${turn("off")}; ${turn("on")}; fi; touch once` }],
        }),
        web("a", "on"),
      ],
    },
    "and had to for 80 s",
    /actual +"off"/,
  ),
  "failOn ends a wait that would take long": fails(
    {
      "0-a.yaml": web("a", "on"),
      "1-assert.yaml": [
        v1.testAssert({
          timeout: 600,
          failOn: [web("a", "broken")],
          commands: [{ script: `${turn("broken")}; ${turn("on")}` }],
        }),
        configMap("never"),
      ],
    },
    "ConfigMap a matches what must not exist",
    { not: "never does not exist" },
  ),
  "failOn that never matches changes nothing": passes({
    "0-a.yaml": web("a", "on"),
    "0-assert.yaml": [v1.testAssert({ failOn: [web("a", "broken")] }), web("a", "on")],
  }),
});

const run = (command) => ({ "0-a.yaml": v1.testStep({ commands: [command] }) });
const invalid = configMap("Not_A_Name");

describeCases("commands, rejections and deletions", {
  "output that is as expected": passes(
    run({
      script: `echo '{"a": {"b": 1}, "c": 2}'; echo oops >&2; exit 3`,
      exitCode: 3,
      stdout: { contains: '"c"', matches: "^\\{", notContains: "oops", subset: { a: { b: 1 } } },
      stderr: { equals: "oops" },
    }),
  ),
  "each shortfall of the output is named": fails(
    run({ script: "echo 'a: 1'", stdout: { contains: "z", notMatches: "a:", subset: { a: 2 } } }),
    'does not contain "z"',
    "matches /a:/",
    "has 1 at a, not 2",
  ),
  "right output does not excuse a wrong status": fails(
    run({ script: "echo a; false", stdout: { contains: "a" } }),
    "status 1, not 0",
  ),
  "an output check that says nothing is an error": fails(run({ script: "true", stdout: {} }), "this checks nothing"),
  "a rejection in the right words": passes({
    "0-a.yaml": v1.testStep({ reject: [{ object: invalid, message: "RFC 1123" }] }),
  }),
  "a rejection in other words": fails(
    { "0-a.yaml": v1.testStep({ reject: [{ file: "bad.yaml", message: "quota" }] }), "bad.yaml": invalid },
    "was rejected, but not with /quota/",
  ),
  "an acceptance": fails({ "0-a.yaml": v1.testStep({ reject: [{ object: configMap("fine") }] }) }, "was accepted"),
  "an unserved kind is no rejection": fails(
    { "0-a.yaml": v1.testStep({ reject: [{ object: object("v1", "ConfigMapp", "a") }] }) },
    "does not serve ConfigMapp",
  ),
  "a deletion need not be waited for": passes({
    "0-a.yaml": configMap("a", {}, held),
    "1-b.yaml": v1.testStep({ delete: [{ apiVersion: "v1", kind: "ConfigMap", name: "a", wait: false }] }),
    "2-c.yaml": script(`${kubectl} get cm a -o yaml | grep deletionTimestamp`),
  }),
  "a step's own limit on deletion": fails(
    {
      "0-a.yaml": configMap("a", {}, held),
      "1-b.yaml": v1.testStep({
        timeouts: { delete: "200ms" },
        delete: [{ apiVersion: "v1", kind: "ConfigMap", name: "a" }],
      }),
    },
    "held by the finalizer example.com/hold",
  ),
  "a listed template is rendered": passes({
    "0-a.yaml": v1.testStep({ apply: ["cm.gotmpl.yaml"] }),
    "cm.gotmpl.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {ns: {{ .Namespace }}}\n",
    "1-b.yaml": script(`[ "$(${kubectl} get cm a -o jsonpath={.data.ns})" = "$NAMESPACE" ]`),
  }),
});
