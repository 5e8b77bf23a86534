import { expect } from "vitest";
import { eventually } from "../../support/api.js";
import { briefly, describeCases, fails, passes } from "../../support/cases.js";
import { configMap, script, testAssert, testStep } from "../../support/cli.js";
import { isAlive, linesOf } from "../../support/processes.js";

const step = (...commands) => ({ "0-a.yaml": testStep({ commands }) });
const printWords = "printf [%s]";
const never = configMap("never");

describeCases(
  "commands",
  {
    "a command has no shell": passes(step({ command: `${printWords} 'a b' * '|' c\\ d # e` }), "[a b][*][|][c d]"),
    "variables are expanded, even in single quotes": passes(
      step({ command: `${printWords} '$WORD' \${WORD}s $UNSET $$WORD` }),
      "[hi][his][$WORD]",
    ),
    "a script has a shell, without -e": passes(step({ script: "false; echo '$WORD' $WORD | tr h H" }), "| $WORD Hi"),
    "a failure shows the line, the status and the output": fails(
      step({ command: "true" }, { script: "echo out; echo err >&2; exit 3" }),
      /0-a\.yaml:8: the command exited with (status|code) 3/,
      "| out",
      "| err",
    ),
    "a command that is killed fails": fails(step({ script: "kill -9 $$" }), "SIGKILL"),
    "commands run in the case's folder, with its namespace": passes(
      { ...step({ command: "./where.sh" }), "where.sh": '#!/bin/sh\necho "$NAMESPACE in $PWD"' },
      /kuttl-c5-\w+ in \/.*\/t\/c5$/m,
    ),
    "./bin is on a script's PATH": passes(step({ script: "tool" }), "| from bin"),
    "./bin is not searched for a command": fails(step({ command: "tool" }), "./bin is on the PATH of a script"),
    "namespaced appends the namespace": passes(
      step({ command: `${printWords} -- a`, namespaced: true }),
      /\[a\]\[--namespace\]\[kuttl-\S+\]/,
    ),
    "namespaced leaves a given namespace alone": passes(
      step({ command: `${printWords} -n a`, namespaced: true }),
      /\[-n\]\[a\]$/m,
    ),
    "a script cannot be namespaced": fails(step({ script: "true", namespaced: true }), "use $NAMESPACE"),
    "a command and a script exclude each other": fails(step({ command: "true", script: "true" }), "not both"),
    "an entry needs one of them": fails(step({ timeout: 1 }), "needs a command"),
    "an unclosed quote fails": fails(step({ command: "echo 'a" }), "never closed"),
    "ignoreFailure forgives a status and a timeout": passes(
      step(
        { command: "false", ignoreFailure: true },
        { command: "sleep 600", timeout: 1, ignoreFailure: true },
        { command: "echo went on" },
      ),
      "| went on",
    ),
    "ignoreFailure does not forgive a missing program": fails(
      step({ command: "no-such-program", ignoreFailure: true }),
      "cannot start no-such-program",
    ),
    "skipLogOutput hides what was printed": fails(step({ script: "echo $WORD$WORD; false", skipLogOutput: true }), {
      not: "hihi",
    }),
    "standard input is empty": passes(step({ command: "cat" })),
    "a child that holds the output open does not hold the step": passes(
      step({ script: "sleep 600 & echo left" }),
      "| left",
    ),

    "assert commands run again until they pass": passes({
      "0-assert.yaml": testAssert({ commands: [{ script: "echo >> rounds; test $(wc -l < rounds) -ge 3" }] }),
    }),
    "assert commands stop at the first failure": fails(
      { "0-assert.yaml": briefly({ commands: [{ command: "false" }, { command: "echo second" }] }) },
      "0-assert.yaml:6: the command",
      { not: "second" },
    ),
    "an assert command cannot outlast the wait": fails(
      { "0-assert.yaml": briefly({ commands: [{ command: "sleep 600" }] }) },
      "timed out",
    ),
    "ignoreFailure means nothing in an assert command": fails(
      { "0-assert.yaml": briefly({ commands: [{ command: "false", ignoreFailure: true }] }) },
      "a command that may fail asserts nothing",
    ),
    "a passing command does not excuse an assert": fails(
      { "0-assert.yaml": [briefly({ commands: [{ command: "true" }] }), never] },
      "never does not exist",
    ),
    "errors are checked after the assert commands": fails({
      "0-assert.yaml": briefly({ timeout: 3, commands: [{ script: "kubectl -n $NAMESPACE create cm made; true" }] }),
      "0-errors.yaml": configMap("made"),
    }),
  },
  { files: { "bin/tool": "#!/bin/sh\necho from bin" }, prepare: () => ({ env: { WORD: "hi", UNSET: undefined } }) },
);

const collecting = (collectors, ...says) => fails({ "0-assert.yaml": [briefly({ collectors }), never] }, ...says);

describeCases(
  "collectors",
  {
    "a pod's logs": collecting([{ pod: "p" }], /\| got logs --prefix p -n kuttl-\S+ --all-containers --tail=-1/),
    "logs by selector": collecting(
      [
        { selector: "app in (a, b)", namespace: "n", container: "c" },
        { type: "pod", selector: "a=b", tail: 3 },
      ],
      "| got logs --prefix -l app in (a, b) -n n -c c --tail=10",
      /\| got logs .* --tail=3/,
    ),
    events: collecting([{ type: "events", namespace: "n" }], "| got get events -n n"),
    "one that fails does not stop the next": collecting(
      [{ command: "no-such-program" }, { command: "false" }, { type: "command", command: "echo third" }],
      "| third",
    ),
    "none runs after a pass": passes(
      { "0-assert.yaml": testAssert({ commands: [{ command: "true" }], collectors: [{ command: "echo collected" }] }) },
      { not: "collected" },
    ),
    "an invalid one is skipped with a warning": passes(
      { "0-a.yaml": script("true"), "0-assert.yaml": testAssert({ collectors: [{ type: "event" }, { type: "pod" }] }) },
      'did you mean "events"?',
      "needs a pod or a selector",
    ),
    "an empty one is skipped too": passes({
      "0-a.yaml": script("true"),
      "0-assert.yaml": testAssert({ collectors: [null] }),
    }),
  },
  {
    files: { "stand-in/kubectl": '#!/bin/sh\necho "got $*"' },
    prepare: (project) => ({ env: { PATH: `${project.path("stand-in")}:${process.env.PATH}` } }),
  },
);

const tree = "sleep 600 & echo $! >> pids; (trap '' TERM; sleep 600) & echo $! >> pids; wait";
describeCases(
  "process trees",
  {
    "a timeout fails the command": fails(step({ script: tree, timeout: 2 }), "timed out after 2 s"),
    "a background command runs beside later steps, and its status is not read": passes({
      ...step({ script: tree, background: true }, { command: "false", background: true }),
      "1-assert.yaml": testAssert({ commands: [{ script: "test $(wc -l < pids) = 2" }] }),
    }),
  },
  {
    after: {
      "nothing of them is left": async ({ project }) => {
        const pids = ["c0", "c1"].flatMap((name) => linesOf(project.path(`t/${name}/pids`)));
        expect(pids.length).toBeGreaterThanOrEqual(2);
        await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
      },
    },
  },
);
