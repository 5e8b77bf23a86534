// The flags of `test`, many of which other commands take too.
import type {
  AccessOverrides,
  ClusterOverrides,
  MonitorOverrides,
  OutputOverrides,
  ReportOverrides,
  RunOverrides,
  Selection,
  SuiteOverrides,
} from "../../config/overrides.ts";
import { parseBudget } from "../../select/budget.ts";
import { choice, type Flag, type Group, text, toggle, value } from "./flag.ts";
import {
  append,
  appendList,
  atLeast,
  duration,
  labelSet,
  notBlank,
  parsedBy,
  templateVars,
  wholeNumber,
  withoutSecrets,
} from "./values.ts";

// A rerun chooses its one case by name, runs it once, and must not write over this run's results.
export const once = { rerun: false } as const;

export const suite: Group<SuiteOverrides> = {
  heading: "Suite:",
  flags: {
    file: text("--config <file>", "the config (default: seatrial.yaml, else kuttl-test.yaml; .chainsaw.yaml)"),
    test: text("--test <regexp>", "only the cases whose names match", once),
    exclude: value("--exclude <regexp>", "skip the cases whose names match; may be repeated", append, once),
    sample: text("--sample <file>", "a sample custom resource, for builtin:operator"),
    crdDir: text("--crd-dir <dir>", "CRDs to install first"),
    manifestDirs: value("--manifest-dir <dirs>", "manifests to apply first; repeat it, or use commas", appendList),
    namespace: value("-n, --namespace <name>", "one namespace for all cases (default: a new one for each)", notBlank),
    timeout: value(
      "--timeout <seconds>",
      "the time limit for each wait and command (default: 30, or 300 if strict)",
      wholeNumber,
    ),
    runLabels: value("--test-run-labels <k=v,…>", "labels for a TestFile's testRunSelector", labelSet),
    envLabels: value<Record<string, string>>(
      "--env-label <k=v,…>",
      "labels for a TestStep's requires; may be repeated",
      (labels, earlier) => ({ ...earlier, ...labelSet(labels) }),
    ),
    templateVars: value("--template-var <k=v,…>", "sets .Vars in *.gotmpl.yaml files; may be repeated", templateVars, {
      rerun: withoutSecrets,
    }),
    seed: value("--seed <seed>", "replay the random decisions of console steps, from a logged seed", notBlank),
    strict: toggle("--strict", "wait for readiness, fail early, and reject every unknown field"),
    unit: toggle("--unit", "only the cases marked unitTest, on a bare control plane"),
    passWithNoTests: toggle("--pass-with-no-tests", "succeed when there is no case to run"),
  },
};

export const access: Group<AccessOverrides> = {
  heading: "Cluster:",
  flags: {
    kubeconfig: value(
      "--kubeconfig <file>",
      "the cluster (default: $KUBECONFIG, else the pod's, else ~/.kube/config)",
      notBlank,
    ),
    context: value("--context <name>", "a context other than the current one", notBlank),
    as: text("--as <user>", "the user to impersonate"),
  },
};

export const cluster: Group<ClusterOverrides> = {
  heading: "Cluster:",
  flags: {
    local: toggle("--local", "use the local cluster, whose nodes are simulated"),
    containers: toggle("--containers", "give the local cluster a real node, which runs containers"),
    loadImages: value(
      "--load-image <image>",
      "an archive, or an image of Docker or podman, for that node; repeatable",
      append,
    ),
    nodes: value("--nodes <number>", "how many nodes the local cluster has (default: 3)", atLeast(1)),
    kubernetesVersion: value(
      "--kubernetes-version <version>",
      "the version of the local cluster or control plane, such as 1.34",
      notBlank,
    ),
    startControlPlane: toggle("--start-control-plane", "start etcd and kube-apiserver, with no controllers"),
    attachControlPlaneOutput: toggle("--attach-control-plane-output", "print what the control plane logs"),
    controlPlaneConfig: text("--control-plane-config <file>", "has no effect, as in kuttl", { hidden: true }),
    startKIND: toggle("--start-kind", "start a kind cluster"),
    kindConfig: text("--kind-config <file>", "kind's config; implies --start-kind"),
    kindContext: text("--kind-context <name>", "the kind cluster's name (default: kind)"),
    kindVerbosity: value("-v, --v <level>", "kind's verbosity", wholeNumber),
    skipClusterDelete: toggle("--skip-cluster-delete", "leave the started cluster running"),
    offline: toggle("--offline", "never install a binary or pull a remote image"),
  },
};

export const run: Group<RunOverrides> = {
  heading: "Run:",
  flags: {
    parallel: value("--parallel <cases>", "how many cases run at once (default: 8)", wholeNumber),
    stepDelayMs: value(
      "--step-delay <duration>",
      "pause before each step, for suites that rely on kuttl's polling delay",
      duration,
    ),
    maxTimeMs: value("--max-time <duration>", "the time limit for the whole run", duration),
    retries: value("--retries <number>", "run a failed case again; one that then passes is flaky", atLeast(0)),
    repeat: value("--repeat <number>", "run each case this many times", atLeast(1), once),
    delete: choice("--delete <cases>", "which cases are cleaned up (default: all)", ["all", "success", "none"]),
    skipDelete: toggle("--skip-delete", "keep what the cases create"),
    failFast: toggle("--fail-fast", "start no case after one has failed"),
    pauseOnFailure: toggle("--pause-on-failure", "keep a failed case's namespace, and say how to enter it"),
    startKUDO: toggle("--start-kudo", "run KUDO's manager from PATH beside the cases"),
    waitForTeardown: toggle("--wait-for-teardown", "start the next case only when the previous namespace is gone"),
    writeKubeconfig: text("--write-kubeconfig <file>", "also put the commands' kubeconfig here while the run lasts"),
    coverage: choice(
      "--coverage [mode]",
      "report the fields, RBAC rules and Go code that no case tried; =per-case also records each case's, for selection",
      ["run", "per-case"],
      { ...once, bare: "run" },
    ),
    suppress: value("--suppress-log <logs>", '"events" leaves out Kubernetes Events', appendList),
  },
};

export const monitorsWithDefault = (mode: string): Group<MonitorOverrides> => ({
  heading: "Monitors:",
  flags: {
    mode: choice("--monitors <mode>", `whether findings are only shown, or fail the run (default: ${mode})`, [
      "report",
      "enforce",
      "off",
    ]),
    stability: choice("--stability <level>", "whether the suite causes outages on purpose (default: stable)", [
      "stable",
      "disruptive",
    ]),
    only: value("--only-monitors <names>", "the monitors to run, with commas (default: all)", appendList),
    disable: value("--disable-monitors <names>", "monitors not to run", appendList),
    namespaces: value("--monitor-namespaces <names>", "watch only these namespaces, and the cases' own", appendList),
  },
});

export const monitors = monitorsWithDefault("report");

export const maxShards = 1000;
export const budget = parsedBy(parseBudget, "a share (10%), a time (5m), a number of tests (25) or confidence=0.95");
export const historyFile = value("--history <file>", "the history file (default: .seatrial/history.db)", notBlank);

const shard = parsedBy((written) => {
  const [, index = 0, of = 0] = /^\s*(\d+)\s*\/\s*(\d+)\s*$/.exec(written)?.map(Number) ?? [];
  return index >= 1 && index <= of && of <= maxShards ? { index, of } : undefined;
}, `i/n, such as 2/4, where i counts from 1 and n is at most ${maxShards}`);

export const selection: Group<Selection> = {
  heading: "Selection and history:",
  flags: {
    lastFailed: toggle("--last-failed", "only the cases that failed when they last ran", once),
    watch: toggle("--watch", "rebuild and run again whenever a file changes", once),
    shard: value("--shard <i/n>", "run only the i-th of n shards, counting from 1", shard, {
      ...once,
      conflicts: ["--watch"],
    }),
    history: { ...historyFile, negated: "neither read the history nor add this run to it" } as Flag<string | false>,
    select: value("--select <budget>", "run only the likeliest to fail: 10%, 5m, 25 or confidence=0.95", budget, once),
    order: choice("--order <order>", "which cases start first (default: longest; with --select, risk)", [
      "longest",
      "risk",
      "given",
    ]),
    affected: toggle("--affected", "run only the cases that the change reaches, or the suites of its operators", once),
    since: value("--since <ref>", "the change includes all commits since the merge base with this ref", notBlank, {
      conflicts: ["--num-commits", "--changed"],
    }),
    numCommits: value("--num-commits <n>", "the change includes the latest n commits", atLeast(1), {
      conflicts: ["--changed"],
    }),
    changed: value(
      "--changed <file>",
      "the change is the paths in this file, one a line; - for standard input",
      notBlank,
    ),
    excludeFlaky: toggle("--exclude-flaky", "leave out flaky tests, unless they are edited"),
    explain: toggle("--explain", "say why each test was selected"),
  },
};

export const reports: Group<ReportOverrides> = {
  heading: "Output:",
  flags: {
    formats: text(
      "--report <formats>",
      "reports to write, with commas between: xml, json, tap, html, intervals, coverage",
      once,
    ),
    name: text("--report-name <name>", "the reports' file name (default: kuttl-report)", once),
    granularity: choice(
      "--report-granularity <unit>",
      "what one JUnit testcase covers (default: step)",
      ["step", "test"],
      once,
    ),
    artifactsDir: text("--artifacts-dir <dir>", "where reports and kind's logs go (default: the working directory)"),
    verbose: toggle("--verbose", "print every case's log"),
    quiet: toggle("--quiet", "print only warnings, failures and the summary"),
  },
};

export const output: Group<OutputOverrides> = {
  heading: "Output:",
  flags: {
    ...reports.flags,
    record: text("--record <dir>", "where the run's record goes (default: a new folder in .seatrial/runs)", once),
    noColor: toggle("--no-color", "print no colours"),
  },
};
