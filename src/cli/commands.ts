// The commands. Each one's code is loaded only when it is chosen.

import { version } from "../util/version.ts";
import { type CommandSpec, command, options } from "./command.ts";
import { exitCodes } from "./exit.ts";
import { some, text, toggle, value } from "./flags/flag.ts";
import * as groups from "./flags/groups.ts";
import { job } from "./flags/pods.ts";
import { access, cluster, reports } from "./flags/test.ts";
import { addressRange, wholeNumber } from "./flags/values.ts";
import { historyCommands } from "./history-commands.ts";
import { printer } from "./printer.ts";

const { json } = groups;
const folders = { "[dirs...]": "test folders (default: the config's testDirs)" };
const flags = (names: string) => names.split(/\s+/).map((name) => `--${name}`);
const suiteFlags = flags("config test exclude sample strict template-var");
const podFlags = flags("name image include suite-in-image env");
const clusterName = text("--name <name>", "which of several kept clusters", { default: "default" });
const serviceCIDR = value(
  "--service-cidr <range>",
  "the addresses of Services (default: ones that cannot be dialled)",
  addressRange,
);

const test = () => import("./commands/test.ts");
const runs = () => import("./commands/other-runs.ts");
const inspect = () => import("./commands/inspect.ts");
const jobs = () => import("./commands/jobs.ts");
const kept = () => import("./commands/cluster.ts");

export const commands: CommandSpec[] = [
  command({
    name: "test",
    description: "run a suite: seatrial's, kuttl's or Chainsaw's",
    operands: folders,
    groups: groups.testGroups,
    common: flags(`config test exclude namespace timeout local kubeconfig context parallel retries fail-fast
      pause-on-failure skip-delete monitors last-failed watch shard report artifacts-dir verbose`),
    examples: {
      "--local": "the suite in seatrial.yaml, on a local cluster",
      "test/e2e --test upgrade --pause-on-failure": "some cases on the current context, keeping what fails",
      "--local --shard 1/4 --report xml,html": "a quarter of the suite, with reports for CI",
    },
    action: async (input, { host }) => (await test()).test(input, host),
  }),
  command({
    name: "explore",
    description: "search for bugs with crashes, failed writes and generated changes",
    operands: { "[dirs...]": "test folders whose cases are workloads (default: the config's, and config/samples)" },
    groups: groups.exploreGroups,
    examples: {
      "": "the config's controllers, with its cases and config/samples as workloads",
      "--sample cache.yaml --max-time 5m --report html": "one resource, with a page of the findings",
    },
    action: async (input) => (await import("./commands/explore.ts")).explore(input),
  }),
  command({
    name: "init",
    description: "write a first suite from an operator's CRDs and samples",
    operands: { "[dir]": "the folder for its cases (default: test/seatrial)" },
    groups: {
      own: options({
        crdDir: text("--crd-dir <dir>", "the CRDs (default: config/crd/bases, or another usual place)"),
        samples: text("--samples <path>", "sample resources (default: config/samples, or another usual place)"),
      }),
    },
    action: async ({ operands: [dir = "test/seatrial"], own }) => (await inspect()).init(dir, own),
  }),
  command({
    name: "lint",
    description: "find a suite's mistakes, without a cluster",
    operands: { "[paths...]": "test folders, or files of documents or dialogues" },
    groups: groups.lintGroups,
    common: [...flags("json fixtures policies"), ...suiteFlags],
    action: async (input) => (await inspect()).lint(input),
  }),
  command({
    name: "list",
    description: "list a suite's cases, without a cluster",
    operands: folders,
    groups: { own: options({ json }), ...groups.suiteGroups },
    common: ["--json", ...suiteFlags],
    action: async (input) => (await inspect()).list(input),
  }),
  command({
    name: "report",
    description: "write the reports of a recorded run, or merge several runs",
    operands: { "[records...]": "run records, which are merged (default: the latest)" },
    groups: { reports },
    action: async (input) => (await import("./commands/report.ts")).report(input.operands, input.reports),
  }),
  ...(["assert", "errors"] as const).map((name) =>
    command({
      name,
      description: name === "assert" ? "wait until objects match the files" : "wait until no object matches the files",
      operands: { "<files...>": "files, folders or URLs" },
      groups: groups.oneOffGroups,
      action: async (input) => (await runs()).oneOff(name, input),
    }),
  ),
  command({
    name: "run",
    description: "run YAML+Rego test documents, as integration-tester does",
    operands: { "[files...]": "the documents" },
    groups: groups.runGroups,
    errorCode: exitCodes.failed,
    action: async (input) => (await runs()).runDocuments(input),
  }),
  { name: "get", description: "list what YAML+Rego documents have left in the cluster" },
  ...(["objects", "tests"] as const).map((what) =>
    command({
      name: `get ${what}`,
      description:
        what === "objects" ? "list the objects that documents have left" : "list the runs that have left objects",
      groups: {
        access: some(access, ["kubeconfig", "context", "as"], {
          local: toggle("--local", "the kept local cluster (default if there is no kubeconfig)"),
        }),
      },
      errorCode: exitCodes.failed,
      action: async (input) => (await import("../leftovers/list.ts")).listManaged(what, input.access, printer),
    }),
  ),
  command({
    name: "console",
    description: "run a console dialogue, as overwatcher does",
    usage: "<file> [options] [-- command...]",
    operands: {
      "<file>": "the dialogue",
      "[command...]": "after --: a program to talk to; with --ssh or --pod it runs there",
    },
    groups: groups.consoleGroups,
    action: async (input) => (await import("./commands/console.ts")).runConsole(input),
  }),
  command({
    name: "monitor",
    description: "monitor the cluster while any command runs",
    usage: "[options] -- <command...>",
    operands: { "<command...>": "a program and its arguments" },
    groups: groups.monitorGroups,
    passesThrough: true,
    action: async (input) => (await runs()).monitor(input),
  }),
  { name: "cluster", description: "keep a local cluster between runs" },
  command({
    name: "cluster up",
    description: "start the cluster unless it is up, and print its kubeconfig's path",
    groups: {
      own: options({
        name: clusterName,
        ...some(cluster, ["containers", "loadImages", "nodes", "kubernetesVersion", "offline"]).flags,
        serviceCIDR,
      }),
    },
    action: async ({ own }) => (await kept()).up(own),
  }),
  command({
    name: "cluster down",
    description: "stop the cluster and delete its data",
    groups: { own: options({ name: clusterName }) },
    action: async ({ own }) => (await kept()).down(own),
  }),
  command({
    name: "cluster status",
    description: "show the cluster's state; exit with 1 unless it is up",
    groups: { own: options({ name: clusterName, json }) },
    action: async ({ own }) => (await kept()).status(own),
  }),
  command({
    name: "doctor",
    description: "show what this machine can run, and how to get the rest",
    groups: { own: options({ ...some(cluster, ["kubernetesVersion"]).flags, json }) },
    action: async ({ own }) => (await import("./commands/doctor.ts")).doctor(own),
  }),
  command({
    name: "clean",
    description: "delete the objects that killed runs left in their clusters",
    operands: { "[runs...]": "ids of runs, or their beginnings (default: all that ran in this folder)" },
    groups: {
      own: options({
        timeout: value(
          "--timeout <seconds>",
          "how long to wait for what is deleted to go; 0 does not wait (default: 120)",
          wholeNumber,
        ),
        dryRun: toggle("--dry-run", "only say what would be deleted"),
        kept: toggle("--kept", "also what was kept on purpose, as by --skip-delete"),
        assumeEnded: toggle(
          "--assume-ended",
          "also runs of another machine or container, which cannot be seen from here",
        ),
      }),
      access,
    },
    async action({ operands, own, access }) {
      const outcome = await (await import("../leftovers/clean.ts")).cleanRuns(operands, { ...own, ...access }, printer);
      return { clean: exitCodes.passed, left: exitCodes.failed, unreadable: exitCodes.couldNotRun }[outcome];
    },
  }),
  ...historyCommands,
  { name: "manifest", description: "print what runs a suite inside a cluster" },
  command({
    name: "manifest job",
    description: "print an Indexed Job, with its suite, service account and RBAC rules",
    operands: folders,
    groups: { ...groups.manifestGroups, job },
    common: [
      ...suiteFlags,
      ...podFlags,
      ...flags("shards job-namespace cluster-role service-account image-pull-secret"),
    ],
    action: async (input) => (await jobs()).printJob(input),
  }),
  command({
    name: "manifest sonobuoy",
    description: "print a Sonobuoy plugin definition",
    operands: folders,
    groups: groups.manifestGroups,
    common: [...suiteFlags, ...podFlags],
    action: async (input) => (await jobs()).printPlugin(input),
  }),
  command({
    name: "collect",
    description: "wait for a Job that `manifest job` printed, and report its results",
    operands: { "[name]": "the Job's name (default: seatrial)" },
    groups: groups.collectGroups,
    action: async (input) => (await jobs()).collect(input),
  }),
  {
    name: "in-pod",
    description: "what the pods of a printed manifest run",
    operands: { "[args...]": "" },
    hidden: true,
    action: async ({ operands }, context) => (await import("./commands/in-pod.ts")).inPod(operands, context),
  },
  {
    name: "remove-job",
    description: "removes the Job of a run that was killed",
    operands: { "<kubeconfig>": "", "<queries>": "" },
    hidden: true,
    action: async ({ operands: [kubeconfig = "", queries = ""] }) =>
      (await import("../distribute/job/run.ts")).removeAbandoned(kubeconfig, queries),
  },
  {
    name: "schema",
    description: "print a JSON Schema for editors",
    operands: { "[name]": "step (the default), testsuite, teststep, testassert or testfile" },
    action: async ({ operands: [name = "step"] }) =>
      console.log(JSON.stringify((await import("../config/json-schemas.ts")).jsonSchemaNamed(name), null, 2)),
  },
  { name: "version", description: "print the version", action: () => console.log(`seatrial ${version}`) },
];
