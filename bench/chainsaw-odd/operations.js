// Odd uses of each operation.
import {
  apply,
  assert,
  bind,
  despite,
  error,
  map,
  note,
  sh,
  show,
  showMaps,
  showThing,
  steps,
  thing,
  trying,
  withSpec,
} from "./words.js";

const one = map("one", { a: "1" });
const bad = { ...one, dta: {} };
const labelled = (name, labels) => apply(map(name, undefined, { labels }));
const anyMap = (metadata, more) => ({ apiVersion: "v1", kind: "ConfigMap", metadata, ...more });
const ref = { apiVersion: "v1", kind: "ConfigMap" };
const remove = (fields, more) => ({ delete: { ref: { ...ref, ...fields }, ...more } });
const unserved = { apiVersion: "example.com/v1", kind: "Absent", metadata: { name: "a" } };
const planet = (metadata) => ({ apiVersion: "example.com/v1", kind: "Planet", metadata });
const pair = [labelled("a", { k: "1" }), labelled("b", { k: "2" })];
const refusal = { expect: [{ check: { "($error != null)": true } }], outputs: bind({ e: "($error)" }) };
const command = (entrypoint, args, more) => ({ command: { entrypoint, args, ...more } });
const ending = { check: { "(`true`)": true }, outputs: bind({ e: "([$error, $stdout, $stderr])" }) };
const waiting = (condition, more) => ({ wait: { ...ref, timeout: "10s", for: condition, ...more } });
const lastly = (operation) => steps({ try: [sh("true")], finally: [operation] });
const each = (names, make) => Object.fromEntries(names.flatMap((name) => Object.entries(make(name))));

const targets = {
  "a kind without an apiVersion": { kind: "ConfigMap", metadata: { name: "one" } },
  "a kind and a namespace without an apiVersion": {
    kind: "ConfigMap",
    metadata: { name: "one", namespace: "default" },
  },
  "an apiVersion without a kind": { apiVersion: "v1", metadata: { name: "one" } },
  "an unserved kind": unserved,
  "an unserved kind in a namespace": { ...unserved, metadata: { name: "a", namespace: "default" } },
  "an unserved version": { ...one, apiVersion: "v2" },
  "a kind in lower case": { ...one, kind: "configmap" },
  "a kind in the plural": { ...one, kind: "ConfigMaps" },
  "the core group by name": { ...one, apiVersion: "core/v1" },
  "a version after a slash": { ...one, apiVersion: "/v1" },
  "a list kind": { apiVersion: "v1", kind: "ConfigMapList" },
  "a kind that cannot be listed": { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview" },
  "a named kind that cannot be read": { apiVersion: "v1", kind: "Binding", metadata: { name: "a" } },
  "an empty name": anyMap({ name: "" }),
  "a null name": anyMap({ name: null }),
  "a number for a name": anyMap({ name: 1 }),
  "a name with a slash": anyMap({ name: "one/status" }),
  "a name that is a dot": anyMap({ name: "." }),
  "a name with a space": anyMap({ name: "one " }),
  "a name that comes out null": anyMap({ name: "($values.absent)" }),
  "a name that comes out empty": anyMap({ name: "('')" }),
  "a name that reads itself": anyMap({ name: "(starts_with(@, 'o') && @ || 'x')" }),
  "an escaped name": anyMap({ name: "\\one\\" }),
  "a name behind an expression key": anyMap({ "(name)": "one" }),
  "an empty namespace": anyMap({ name: "one", namespace: "" }),
  "a null namespace": anyMap({ name: "one", namespace: null }),
  "a namespace that comes out null": anyMap({ name: "one", namespace: "($values.absent)" }),
  "a star for a namespace": anyMap({ namespace: "*" }, { data: { a: "1" } }),
  "an absent namespace": anyMap({ namespace: "absent" }),
  "a cluster's object with a namespace": planet({ name: "mars", namespace: "default" }),
  "a cluster's object with an empty namespace": planet({ name: "mars", namespace: "" }),
  "a cluster's kind with a namespace": planet({ namespace: "default" }),
  "null metadata": anyMap(null),
  "metadata from an expression": anyMap("({name: 'one'})"),
  "a number for a label": anyMap({ labels: { k: 1 } }),
  "a label from an expression": anyMap({ labels: { k: "(to_string(`1`))" } }),
  "a label that comes out null": anyMap({ labels: { k: "($values.absent)" } }),
  "an expression key in labels": anyMap({ labels: { "(k == '1')": true } }),
  "an expression key with text in labels": anyMap({ labels: { "(k)": "1" } }),
  "a label with a space": anyMap({ labels: { k: "a b" } }),
  "a label that is too long": anyMap({ labels: { k: "a".repeat(64) } }),
  "empty labels": anyMap({ labels: {} }),
  "a name with empty labels": anyMap({ name: "one", labels: {} }),
  "a name with null labels": anyMap({ name: "one", labels: null }),
  "a name with other labels": anyMap({ name: "a", labels: { k: "2" } }),
  "labels with a map among them": anyMap({ name: "a", labels: { k: {} } }),
  "a kind from an expression": { ...one, kind: "('ConfigMap')" },
  "a kind that comes out null": { ...one, kind: "($values.absent)" },
  "an error in one of several objects": anyMap({}, { "(length(data.a))": 1 }),
  "an error after the match": anyMap({}, { "(length(metadata.labels.k))": 1 }),
  "nothing at all": {},
  "no object and a plain key": { a: null },
  "a Secret's stringData": { apiVersion: "v1", kind: "Secret", stringData: {} },
};

const manifests = {
  "no name": anyMap({ generateName: "a-" }),
  "a number for a name": anyMap({ name: 1 }),
  "a stale resourceVersion": map("one", { a: "2" }, { resourceVersion: "1" }),
  "a resourceVersion on a new object": map("two", { a: "2" }, { resourceVersion: "1" }),
  "another uid": map("one", { a: "2" }, { uid: "00000000-0000-0000-0000-000000000000" }),
  "a null value": map("one", { a: null, b: "2" }),
  "a value that comes out null": map("two", { a: "($values.absent)" }),
  "a number for text": map("one", { a: 2 }),
  "an unknown field": bad,
  "an unknown field on a new object": { ...bad, metadata: { name: "two" } },
  "an empty namespace": map("one", { a: "2" }, { namespace: "" }),
  "a number for a namespace": map("one", { a: "2" }, { namespace: 1 }),
  "an absent namespace": map("one", { a: "2" }, { namespace: "absent" }),
  "a kind in lower case": { ...one, kind: "configmap" },
  "an unserved kind": unserved,
  "a list of its own": { apiVersion: "v1", kind: "List", items: [map("two")] },
};

const templated = {
  "escapes and plain text": { a: "\\(x)\\", b: "(x) y", c: "(a\nb)", d: "()", "(e)": "x", f: "(other;x)" },
  "typed results": { a: "(`1`)", b: "(`1.5`)", c: "(`[]`)", d: "({x: `1`})", e: "(`true`)", f: [], g: {}, h: "(@)" },
  "a bound map and list": { a: "($map)", b: "($list)", c: ["($map)"], d: "($map.inner)", e: "([$map])" },
  "a large number": { a: "(`10000000000`)", b: "($big)", c: "(`1e21`)" },
  "CEL's results": { a: "(cel;1)", b: "(cel;'x')", c: "(cel;1.5)", d: "(cel;true)" },
  "CEL's list": { a: "(cel;[1, 2])" },
  "CEL's map": { a: "(cel;{'a': 1})" },
  "CEL's null": { a: "(cel;null)" },
  "a regular expression": { a: "(.*)" },
  "built-in values": { a: "($step)", b: "($operation)", c: "($test.metadata.name)" },
};
const bound = bind({ map: { a: 1, inner: { b: [] } }, list: [1, { a: 2 }], big: 12345678901 });

export const operations = {
  ...each(["assert", "error"], (verb) =>
    each(Object.keys(targets), (title) => ({
      [`${verb} of ${title}`]: trying(apply(one), ...pair, { [verb]: { resource: targets[title] } }),
    })),
  ),
  ...each(["apply", "create", "update", "patch"], (verb) => ({
    ...each(Object.keys(manifests), (title) => ({
      [`${verb} of ${title}`]: trying(apply(one), despite({ [verb]: { resource: manifests[title] } }), showMaps),
    })),
    [`${verb}: the words of a refusal`]: trying(
      apply(map(verb === "create" ? "two" : "one")),
      { [verb]: { resource: map("one", { "a b": "1" }), ...refusal } },
      show("$e"),
    ),
    [`${verb}: expecting an unserved kind`]: trying({ [verb]: { resource: unserved, ...refusal } }),
    [`${verb}: expecting an absent namespace`]: trying(
      { [verb]: { resource: map("one", {}, { namespace: "absent" }), ...refusal } },
      show("$e"),
    ),
    [`${verb}: what outputs see`]: trying(
      apply(map(verb === "create" ? "two" : "one", { z: "1" })),
      {
        [verb]: {
          resource: one,
          outputs: bind({
            o: "([data, type(metadata.uid), type(metadata.resourceVersion), metadata.namespace == $namespace])",
          }),
        },
      },
      show("$o"),
    ),
    [`${verb}: a dry run`]: trying(
      apply(map(verb === "create" ? "two" : "one")),
      { [verb]: { resource: one, dryRun: true, outputs: bind({ o: "(type(metadata.uid))" }) } },
      show("$o"),
      showMaps,
    ),
  })),
  ...each(Object.keys(templated), (title) => ({
    [`a manifest with ${title}`]: withSpec({
      bindings: bound,
      steps: [{ try: [apply(thing("a", templated[title])), showThing] }],
    }),
  })),
  "template: false in a manifest": trying(apply(thing("a", { a: "(.*)" }), { template: false }), showThing),
  "template: false in an assertion": trying(apply(one), assert(map("('one')"), { template: false })),
  "template: false in an error": trying(apply(one), error(map("('one')"), { template: false })),
  "template: false with a label": trying(...pair, assert(anyMap({ labels: { k: "('1')" } }), { template: false })),
  "template: false with a label in an error": trying(
    ...pair,
    error(anyMap({ labels: { k: "('1')" } }), { template: false }),
  ),
  "a merge replaces lists": trying(
    apply(thing("a", { l: [1, 2], m: { a: 1 } })),
    apply(thing("a", { l: [3], m: { b: 1 } })),
    showThing,
  ),
  "a status in apply": trying(apply({ ...thing("a", {}), status: { a: 1 } }), showThing),
  "a patch of status": trying(
    apply(thing("a", {})),
    { patch: { subresource: "status", resource: { ...thing("a", { b: 1 }), status: { a: 1 } } } },
    showThing,
  ),
  "a patch of an absent subresource": trying(apply(one), { patch: { subresource: "status", resource: one } }),
  "expecting an absent subresource": trying(
    apply(one),
    { patch: { subresource: "status", resource: one, ...refusal } },
    show("$e"),
  ),
  "a cluster's object applied with a namespace": trying(apply(planet({ name: "($namespace)", namespace: "default" }))),
  "expect that is empty": trying(apply(bad, { expect: [] })),
  "expect without a check": trying(apply(one, { expect: [{ match: { kind: "Pod" } }] })),
  "expect with an empty check": trying(apply(bad, { expect: [{ check: {} }] })),
  "expect with an empty match": trying(apply(bad, { expect: [{ match: {}, check: { "($error)": null } }] })),
  "expect whose match reads a binding": trying(apply(one, { expect: [{ match: { "($namespace)": {} }, check: {} }] })),
  "expect with two checks": trying(apply(one, { expect: [{ check: {} }, { check: { kind: "Pod" } }] })),
  "expect that fails after creating": trying(
    despite({ create: { resource: one, expect: [{ check: { kind: "Pod" } }] } }),
    showMaps,
  ),
  "expect that only a second try meets": trying(apply(one, { expect: [{ check: { "(metadata.uid)": null } }] })),
  "expect that only the first try meets": trying(apply(one, { expect: [{ check: { metadata: { uid: {} } } }] })),
  "outputs with match": trying(
    apply(one, {
      outputs: [
        { name: "a", value: 1 },
        { name: "a", value: 2, match: { kind: "Pod" } },
      ],
    }),
    show("$a"),
  ),
  "outputs that see each other": trying(apply(one, { outputs: bind({ a: "(kind)", b: "($a)" }) }), show("$b")),
  "an output that is a map": trying(
    apply(one, { outputs: bind({ a: { kind: "(@)", other: "(@)" } }) }),
    show("[$a.kind, $a.other]"),
  ),
  "an output that is a list": trying(apply(one, { outputs: bind({ a: ["(kind)"] }) }), show("$a")),
  "an output without a value": trying(apply(one, { outputs: [{ name: "a" }] }), show("$a")),
  "an output that is null": trying(apply(one, { outputs: bind({ a: null }) }), show("$a")),
  "an output that fails": trying(despite(apply(one, { outputs: bind({ a: "(length(absent))" }) })), showMaps),
  "an output named namespace": trying(
    sh("true", { outputs: bind({ namespace: "default" }) }),
    apply(one),
    assert(one),
    show("$namespace"),
    sh('test "$NAMESPACE" != default'),
  ),
  "delete by labels": trying(...pair, remove({ labels: { k: "1" } }), showMaps),
  "delete by a name and other labels": trying(...pair, remove({ name: "a", labels: { k: "2" } }), showMaps),
  "delete of a whole kind": trying(
    apply(thing("a")),
    { delete: { ref: { apiVersion: "example.com/v1", kind: "Thing" } } },
    error(thing("a")),
  ),
  "delete by a templated label": trying(...pair, remove({ labels: { k: "('2')" } }), showMaps),
  "delete by a label that no selector holds": trying(...pair, despite(remove({ labels: { k: "a b" } })), showMaps),
  "delete by a label with a comma": trying(...pair, despite(remove({ labels: { k: "1,k" } })), showMaps),
  "delete by a name that comes out empty": trying(
    apply(thing("a")),
    { delete: { ref: { apiVersion: "example.com/v1", kind: "Thing", name: "('')" } } },
    error(thing("a")),
  ),
  "delete in a star namespace": trying(
    labelled("a", { starred: "yes" }),
    despite(remove({ namespace: "*", labels: { starred: "yes" } })),
    showMaps,
  ),
  "delete of an unserved kind": trying(remove({ kind: "Absent", name: "a" })),
  "delete of an unserved kind in a namespace": trying(remove({ kind: "Absent", name: "a", namespace: "default" })),
  "delete of a name with a slash": trying(remove({ name: "a/b" })),
  "delete with template: false": trying(...pair, remove({ name: "('a')" }, { template: false }), showMaps),
  "delete that is refused": trying(
    remove(
      { kind: "Namespace", name: "kube-public" },
      {
        expect: [{ check: { "($error)": 'namespaces "kube-public" is forbidden: this namespace may not be deleted' } }],
      },
    ),
  ),
  "delete that should be refused": trying(apply(one), remove({ name: "one" }, { expect: refusal.expect })),
  "delete of nothing that should be refused": trying(remove({ name: "one" }, { expect: refusal.expect })),
  "delete that orphans": trying(
    apply(one, { outputs: bind({ uid: "(metadata.uid)" }) }),
    apply(map("two", {}, { ownerReferences: [{ ...ref, name: "one", uid: "($uid)" }] })),
    remove({ name: "one" }, { deletionPropagationPolicy: "Orphan", timeout: "60s" }),
    showMaps,
  ),
  "a zero timeout on assert": trying(apply(one), assert(one, { timeout: "0s" })),
  "a zero timeout on error": trying(error(one, { timeout: "0s" })),
  "a zero timeout on apply": trying(despite(apply(one, { timeout: "0s" })), showMaps),
  "a zero timeout on delete": trying(apply(one), despite(remove({ name: "one" }, { timeout: "0s" })), showMaps),
  "a zero timeout on a script": trying(sh("sleep 1", { timeout: "0s" })),
  "a zero timeout on wait": trying(apply(one), waiting({ creation: {} }, { name: "one", timeout: "0s" })),
  "a negative timeout": trying(note("ran", { timeout: "-1s" })),
  "a negative sleep": trying({ sleep: { duration: "-1s" } }),
  "a timeout below the first look": trying(assert({ "(`1`)": 1 }, { timeout: "10ms" })),
  "a script without -e": trying(sh("false\ntrue")),
  "a script's own name": trying(note("$0 $#")),
  "a script's input": trying(sh("cat >> trail; echo end >> trail")),
  "a script in bash": trying(sh("false | true", { shell: "bash", shellArgs: ["-o", "pipefail", "-c"] })),
  "a script in an empty shell": trying(sh("true", { shell: "" })),
  "a script in parentheses": trying(sh("(echo a >> trail)")),
  "a script without content": trying({ script: {} }),
  "a script's working folder": { ...trying(sh("basename $PWD >> ../trail", { workDir: "sub" })), "sub/x": "" },
  "an absent working folder": trying(sh("true", { workDir: "absent", ...ending }), show("$e[0] != null")),
  "an expression for a working folder": { ...trying(sh("true", { workDir: "('sub')" })), "sub/x": "" },
  "a script's endings": trying(
    ...["exit 255", "kill -9 $$", "kill -USR1 $$", "kill -ALRM $$", "printf 'a\\n\\n'; echo b >&2"].flatMap((text) => [
      sh(text, ending),
      show("$e"),
    ]),
  ),
  "a script's bytes": trying(sh("printf 'a\\r\\n\\033[1m\\303\\251\\0'", ending), show("$e")),
  "a script's byte order mark": trying(sh("printf '\\357\\273\\277a'", ending), show("length($e[1])")),
  "a script's broken bytes": trying(sh("printf '\\377\\376'", ending), show("base64_encode($e[1])")),
  "a script's late output": trying(sh("(sleep 2; echo late) & echo early", ending), show("$e")),
  "a script's late output that must not come": trying(sh("(sleep 2; echo late) &", { check: { "($stdout)": "" } })),
  "a script's child that holds its output": trying(sh("(sleep 2; echo child >> trail) &"), note("next")),
  "a script's child outlives it": trying(sh("(sleep 1; echo child >> trail) >/dev/null 2>&1 &"), {
    sleep: { duration: "4s" },
  }),
  "a script that times out": trying(sh("echo a; exec sleep 9", { timeout: "2s", ...ending }), show("$e")),
  "a script that traps its timeout": trying(
    sh("trap 'exit 0' TERM INT; sleep 4 & wait", { timeout: "2s", check: { "($error)": null } }),
  ),
  "a script that traps its timeout, unchecked": trying(sh("trap 'exit 0' TERM INT; sleep 4 & wait", { timeout: "2s" })),
  "an empty check": trying(sh("false", { check: {} })),
  "an empty check on success": trying(sh("true", { check: {} })),
  "a null check": trying(sh("false", { check: null })),
  "a check that is text": trying(sh("false", { check: "(`null`)" })),
  "a check that is true": trying(sh("true", { check: true })),
  "a check with a plain key": trying(sh("true", { check: { stdout: "" } })),
  "outputs of a failed script": trying(despite(sh("echo a; false", { outputs: bind({ a: "($stdout)" }) })), show("$a")),
  "stdout after its script": trying(sh("echo a"), show("$stdout")),
  "env with a number": trying(note("$A", { env: bind({ A: 1 }) })),
  "env without a value": trying(note("$A", { env: [{ name: "A" }] })),
  "env that is empty or escaped": trying(note('"$A|$B|$C"', { env: bind({ A: "", B: "\\(x)\\", C: "$HOME" }) })),
  "env that reads env": trying(note("$B", { env: bind({ A: "a", B: "($A)" }) })),
  "env twice": trying(note("$A", { env: [...bind({ A: "1" }), ...bind({ A: "2" })] })),
  "env with a timeout": trying(note("$A", { timeout: "90s", env: bind({ A: "($timeouts.Exec)" }) })),
  "env that sets NAMESPACE and KUBECONFIG": trying(
    sh('echo $NAMESPACE >> trail; test -f "$KUBECONFIG"', { env: bind({ NAMESPACE: "x", KUBECONFIG: "absent" }) }),
  ),
  "env that sets PATH": trying(note("$PATH", { env: bind({ PATH: "/absent" }) })),
  "the kubeconfig's names": trying(
    sh("kubectl config view -o 'jsonpath={.contexts}{.clusters[*].name}{.users[*].name}' >> trail"),
  ),
  "a script that changes its kubeconfig": trying(
    sh("kubectl config set-context --current --namespace=changed"),
    sh("kubectl config view -o 'jsonpath=[{..namespace}]' >> trail"),
  ),
  "a script that removes its kubeconfig": trying(sh('rm "$KUBECONFIG"'), sh('test -f "$KUBECONFIG"')),
  "odd dollars in arguments": trying(
    command("echo", ["$", "$$", "$$$A", "${A}b", "${", "${}", "$1", "$A-$Ab", "${A:-x}", "$(x)", "('x')", "a$"], {
      env: bind({ A: "a" }),
      ...ending,
    }),
    show("$e"),
  ),
  "a dollar in the entrypoint": trying(command("$A", [], { env: bind({ A: "true" }) })),
  "an entrypoint with arguments": trying(command("echo a", [], ending), show("$e")),
  "an empty entrypoint": trying(command("", [], ending), show("$e")),
  "an entrypoint beside the test": trying(sh("printf '#!/bin/sh\\necho a >> trail' > p; chmod +x p"), command("./p")),
  "an entrypoint without #!": trying(
    sh("echo 'echo a >> trail' > p; chmod +x p"),
    command("./p", [], ending),
    show("$e"),
  ),
  "an entrypoint that may not run": trying(sh("touch p"), command("./p", [], ending), show("$e")),
  "an absent entrypoint": trying(command("./absent", [], ending), show("$e")),
  "wait for all of none": trying(waiting({ condition: { name: "Ready" } }, { kind: "Pod" })),
  "wait for the deletion of none": trying(waiting({ deletion: {} }, { kind: "Pod" })),
  "wait for a path without a value": trying(apply(one), waiting({ jsonPath: { path: "{.data.a}" } }, { name: "one" })),
  "wait for another value": trying(
    apply(one),
    waiting({ jsonPath: { path: "{.data.a}", value: "('2')" } }, { name: "one" }),
  ),
  "wait for nothing": trying(apply(one), waiting({})),
  "get in try": trying({ get: ref }),
  "get of none": lastly({ get: { ...ref, selector: "a=b" } }),
  "get of what is absent": lastly({ get: { ...ref, name: "absent" } }),
  "get of a kind in lower case": lastly({ get: { ...ref, kind: "configmap" } }),
  "get in every namespace": lastly({ get: { ...ref, namespace: "*", format: "('name')" } }),
  "describe in ${NAMESPACE}": trying(apply(one), {
    describe: { ...ref, name: "one", namespace: "${NAMESPACE}", showEvents: false },
  }),
  "podLogs of none": trying({ podLogs: { selector: "a=b", tail: 0 } }),
  "events by name": trying({ events: { name: "absent" } }),
};
