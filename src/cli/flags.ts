// The flags of each command, and what commander makes of them.
import { type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../util/duration.ts";
import { addSwitch, appendList, labelSet, notBlank, wholeNumber } from "./arguments.ts";
import type { ChainsawFlags } from "./chainsaw/flags.ts";
import type { SelectionFlags } from "./history/register.ts";
import type { MonitorFlags } from "./monitors/register.ts";

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError("It must be a duration, such as 500ms, 2s or 10m.");
  return ms;
}

export const append = (text: string, earlier: string[] = []) => [...earlier, text];

const moreLabels = (text: string, earlier = new Map<string, string>()) => new Map([...earlier, ...labelSet(text)]);

export const atLeast = (least: number) => (text: string) => {
  if (wholeNumber(text) < least) throw new InvalidArgumentError(`It must be at least ${least}.`);
  return wholeNumber(text);
};

export interface SuiteFlags {
  config?: string;
  test?: string;
  crdDir?: string;
  manifestDir?: string[];
  namespace?: string;
  timeout?: number;
  testRunLabels?: Map<string, string>;
  templateVar?: string[];
  passWithNoTests?: boolean;
  exclude?: string[];
  envLabel?: Map<string, string>;
  sample?: string;
  seed?: string;
  strict?: boolean;
  unit?: boolean;
}

/** What decides which cases there are, and what they hold. */
export function addSuiteFlags(command: Command): void {
  command
    .optionsGroup("Suite:")
    .option("--config <file>", "the config (default: seatrial.yaml, else kuttl-test.yaml; .chainsaw.yaml)")
    .option("--test <regexp>", "only the cases whose names match")
    .option("--exclude <regexp>", "skip the cases whose names match; may be repeated", append)
    .option("--sample <file>", "one of the operator's resources, for builtin:operator")
    .option("--crd-dir <dir>", "CRDs to install first")
    .option("--manifest-dir <dirs>", "manifests to apply first; repeat it, or use commas", appendList)
    .option("-n, --namespace <name>", "one namespace for all cases (default: a new one for each)", notBlank)
    .option("--timeout <seconds>", "the limit on each wait and command (default: 30, or 300 if strict)", wholeNumber)
    .option("--test-run-labels <k=v,…>", "labels for a TestFile's testRunSelector", labelSet)
    .option("--env-label <k=v,…>", "labels for a TestStep's requires; may be repeated", moreLabels)
    .option("--template-var <k=v,…>", ".Vars in *.gotmpl.yaml files; may be repeated", append)
    .option("--seed <seed>", "replay the random decisions of the console steps that logged it", notBlank);
  addSwitch(command, "--strict", "wait for readiness, fail early, and reject every unknown field");
  addSwitch(command, "--unit", "only the cases marked unitTest, on a bare control plane");
  addSwitch(command, "--pass-with-no-tests", "succeed when there is no case to run");
}

export interface AccessFlags {
  kubeconfig?: string;
  context?: string;
  as?: string;
}

export function addAccessFlags(command: Command): void {
  command
    .optionsGroup("Cluster:")
    .option("--kubeconfig <file>", "the cluster (default: $KUBECONFIG, else the pod's, else ~/.kube/config)", notBlank)
    .option("--context <name>", "a context other than the current one", notBlank)
    .option("--as <user>", "the user to impersonate");
}

export interface StartFlags {
  local?: boolean;
  nodes?: number;
  kubernetesVersion?: string;
  startControlPlane?: boolean;
  attachControlPlaneOutput?: boolean;
  controlPlaneConfig?: string;
  startKind?: boolean;
  kindConfig?: string;
  kindContext?: string;
  v?: number;
  skipClusterDelete?: boolean;
  offline?: boolean;
}

export function addStartFlags(command: Command): void {
  addSwitch(command, "--local", "use the local cluster, whose nodes are simulated ");
  command
    .option("--nodes <number>", "how many nodes it has (default: 3)", atLeast(1))
    .option("--kubernetes-version <version>", "of the local cluster or control plane");
  addSwitch(command, "--start-control-plane", "start etcd and kube-apiserver, with no controllers");
  addSwitch(command, "--attach-control-plane-output", "print what those two log");
  addSwitch(command, "--start-kind", "start a kind cluster");
  command
    .option("--kind-config <file>", "kind's config; implies --start-kind")
    .option("--kind-context <name>", "the kind cluster's name (default: kind)")
    .option("-v, --v <level>", "kind's verbosity", wholeNumber)
    .addOption(new Option("--control-plane-config <file>").hideHelp());
  addSwitch(command, "--skip-cluster-delete", "leave the started cluster running");
  addSwitch(command, "--offline", "never install a missing program");
}

export interface RunFlags {
  parallel?: number;
  stepDelay?: number;
  skipDelete?: boolean;
  waitForTeardown?: boolean;
  writeKubeconfig?: string;
  suppressLog?: string[];
  delete?: "all" | "success" | "none";
  startKudo?: boolean;
  retries?: number;
  repeat?: number;
  maxTime?: number;
  failFast?: boolean;
  lastFailed?: boolean;
  watch?: boolean;
  pauseOnFailure?: boolean;
}

export function addRunFlags(command: Command): void {
  command
    .optionsGroup("Run:")
    .option("--parallel <cases>", "how many cases run at once (default: 8)", wholeNumber)
    .option("--step-delay <duration>", "pause before each step, for suites that need kuttl's slowness", duration)
    .option("--max-time <duration>", "the limit on the whole run", duration)
    .option("--retries <number>", "run a failed case again; one that then passes is flaky", atLeast(0))
    .option("--repeat <number>", "run each case this many times", atLeast(1))
    .addOption(
      new Option("--delete <cases>", "which cases are cleaned up (default: all)").choices(["all", "success", "none"]),
    );
  addSwitch(command, "--fail-fast", "start no case after one has failed");
  addSwitch(command, "--last-failed", "only the cases that failed when they last ran");
  addSwitch(command, "--watch", "run a case again whenever its files change");
  addSwitch(command, "--pause-on-failure", "keep a failed case's namespace, and say how to enter it");
  addSwitch(command, "--start-kudo", "run KUDO's manager from PATH beside the cases");
  addSwitch(command, "--skip-delete", "keep what the cases create");
  addSwitch(command, "--wait-for-teardown", "start no case in a slot until the last one's namespace is gone");
  command
    .option("--write-kubeconfig <file>", "also put the commands' kubeconfig here while the run lasts")
    .option("--suppress-log <logs>", '"events" leaves out Kubernetes Events', appendList);
}

export interface ReportFlags {
  report?: string;
  reportName?: string;
  reportGranularity?: "step" | "test";
  artifactsDir?: string;
  verbose?: boolean;
  quiet?: boolean;
}

export function addReportFlags(command: Command): void {
  command
    .optionsGroup("Output:")
    .option("--report <formats>", "xml, json, tap, html or intervals; several with commas")
    .option("--report-name <name>", "the reports' file name (default: kuttl-report)")
    .addOption(
      new Option("--report-granularity <unit>", "what a testcase is (default: step)").choices(["step", "test"]),
    )
    .option("--artifacts-dir <dir>", "where reports and kind's logs go (default: the working directory)");
  addSwitch(command, "--verbose", "print every case's log");
  addSwitch(command, "--quiet", "print only warnings, failures and the summary");
}

export interface OutputFlags extends ReportFlags {
  record?: string;
}

export function addOutputFlags(command: Command): void {
  addReportFlags(command);
  command.option("--record <dir>", "where the run's record goes (default: a new folder in .seatrial/runs)");
}

export type TestFlags = ChainsawFlags &
  SuiteFlags &
  AccessFlags &
  StartFlags &
  RunFlags &
  OutputFlags &
  SelectionFlags &
  MonitorFlags;

export interface OneOffFlags extends AccessFlags, OutputFlags {
  namespace: string;
  timeout: number;
}

export interface InspectFlags extends TestFlags {
  json?: boolean;
}
