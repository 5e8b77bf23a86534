// Which flags each command that runs tests takes.

import { options } from "../command.ts";
import { chainsaw, kube } from "./chainsaw.ts";
import { some, text, toggle, value } from "./flag.ts";
import { device, dialogue, dialogueFiles, documents } from "./formats.ts";
import { job, naming, pods, submit } from "./pods.ts";
import { access, cluster, monitors, monitorsWithDefault, once, output, run, selection, suite } from "./test.ts";
import { append, atLeast, duration, notBlank, wholeNumber } from "./values.ts";

/** `lint`, `list` and `manifest` take all of these, so that one command line serves for them and for `test`. */
export const suiteGroups = { suite, access, cluster, run, monitors, selection, output, chainsaw, kube };

export const testGroups = { ...suiteGroups, submit, job, pods };

export const manifestGroups = { ...suiteGroups, naming, pods };

export const json = toggle("--json", "print JSON");

export const lintGroups = {
  own: options({ json }),
  documents: some(documents, ["fixtures", "policies"]),
  ...suiteGroups,
};

export const exploreGroups = {
  own: {
    heading: "Search:",
    flags: {
      samples: value<string[]>(
        "--sample <path>",
        "a custom resource to start from, or a folder of them; may be repeated",
        append,
      ),
      maxTimeMs: value("--max-time <duration>", "stop after this long; the next run goes on (default: 10m)", duration),
      seed: value("--seed <seed>", "chooses the generated values, and the order among equals (default: 1)", notBlank),
      shard: { ...selection.flags.shard, conflicts: [] },
      parallel: value(
        "--parallel <trials>",
        "how many trials are at work at once (default: 2 a core, up to 8)",
        atLeast(1),
      ),
      failFast: toggle("--fail-fast", "stop at the first bug"),
      restart: toggle("--restart", "start over, though an earlier run left trials", once),
    },
  },
  suite: some(suite, ["file", "test", "exclude", "crdDir", "manifestDirs", "namespace", "templateVars"]),
  cluster: some(cluster, ["containers", "loadImages", "nodes", "kubernetesVersion", "offline"]),
  output: some(output, ["formats", "name", "artifactsDir", "record", "quiet", "noColor"], {
    verbose: toggle("--verbose", "print every trial, and why any was not tested"),
  }),
};

export const oneOffGroups = {
  own: options({
    namespace: value("-n, --namespace <name>", "for objects that name none (default: default)", notBlank),
    timeout: value("--timeout <seconds>", "how long to wait (default: 5)", wholeNumber),
  }),
  access,
  output,
};

export const runGroups = {
  documents,
  access,
  cluster,
  run: some(run, ["maxTimeMs", "retries", "repeat", "failFast"], {
    parallel: value(
      "--parallel <documents>",
      "how many run at once, if they share no objects (default: 1)",
      atLeast(1),
    ),
  }),
  monitors,
  selection: some(selection, ["history"]),
  output,
  steps: some(output, [], {
    format: text("--format <format>", "print the steps as a tree (the default) or tap, or only a summary"),
  }),
};

export const consoleGroups = { device, dialogue, access, output, files: dialogueFiles };

export const monitorGroups = {
  suite: options({ file: text("--config <file>", "a TestSuite with a monitors field (default: seatrial.yaml)") }),
  access,
  cluster: some(cluster, ["local", "containers", "loadImages", "nodes", "kubernetesVersion", "offline"]),
  monitors: monitorsWithDefault("enforce"),
  output,
};

export const collectGroups = {
  job: some(submit, ["startTimeoutMs"], {
    namespace: value("--job-namespace <name>", "the Job's namespace (default: its name)", notBlank),
  }),
  access,
  output,
};
