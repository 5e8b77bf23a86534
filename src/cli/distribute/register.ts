// The commands and flags for running elsewhere. Their code is loaded only when one is chosen.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Shard } from "../../distribute/split.ts";
import { version } from "../../util/version.ts";
import { type Argument, addSwitch, groupArguments, notBlank, wholeNumber } from "../arguments.ts";
import { addAccessFlags, addOutputFlags, duration } from "../flags.ts";

/** What any pod that runs a suite needs. */
export interface PodFlags {
  image?: string;
  include?: string[];
  suiteInImage?: string;
  env?: string[];
}

export interface JobFlags extends PodFlags {
  shards?: number;
  jobNamespace?: string;
  clusterRole?: string;
  serviceAccount?: string;
  imagePullSecret?: string;
}

export interface ShardFlags extends JobFlags {
  shard?: Shard;
  inCluster?: boolean;
  startTimeout?: number;
  keepJob?: boolean;
}

/** The heading of the flags that describe pods, and so are not passed on to them. */
export const podGroup = "In a cluster:";

/** What the Containerfile's instructions build. No registry answers for it, so no stranger's image can be pulled. */
export const defaultImage = `localhost/seatrial:${version}`;

/** Set by the process that answers to Sonobuoy, so that a `seatrial test` among its commands does not. */
export const pluginMark = "SEATRIAL_SONOBUOY_PLUGIN";

export function isUnderSonobuoy(env: NodeJS.ProcessEnv): boolean {
  return !env[pluginMark] && Boolean(env.SONOBUOY_RESULTS_DIR || env.SONOBUOY === "true");
}

const maxShards = 1000;

function shardCount(text: string): number {
  const count = wholeNumber(text);
  if (count >= 1 && count <= maxShards) return count;
  throw new InvalidArgumentError(`It must be from 1 to ${maxShards}.`);
}

function shard(text: string): Shard {
  const [, index = 0, of = 0] = /^\s*(\d+)\s*\/\s*(\d+)\s*$/.exec(text)?.map(Number) ?? [];
  if (index >= 1 && index <= of && of <= maxShards) return { index, of };
  throw new InvalidArgumentError(`It must be i/n, such as 2/4, where i counts from 1 and n is at most ${maxShards}.`);
}

function objectName(text: string): string {
  if (/^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError("It must be at most 40 lower-case letters, digits and dashes.");
}

const append = (text: string, earlier: string[] = []) => [...earlier, notBlank(text)];

const podOptions = () => [
  new Option("--image <image>", `one that holds seatrial (default: ${defaultImage})`).argParser(notBlank),
  new Option("--include <path>", "a file or folder that the suite's commands need; may be repeated").argParser(append),
  new Option("--suite-in-image <dir>", "send no files: run from this folder of the image")
    .argParser(notBlank)
    .conflicts("include"),
  new Option("--env <name[=value]>", "a variable for the pods, by default with its value here").argParser(append),
];

const jobOptions = () => [
  new Option("--shards <number>", "how many pods share the cases (default: 1)").argParser(shardCount),
  ...podOptions(),
  new Option("--job-namespace <name>", "an existing namespace for the Job (default: a new one)").argParser(notBlank),
  new Option("--cluster-role <name>", "the rights of the pods (default: cluster-admin)").argParser(notBlank),
  new Option("--service-account <name>", "an existing account in --job-namespace, with the rights that it has")
    .argParser(notBlank)
    .conflicts("clusterRole"),
  new Option("--image-pull-secret <name>", "an existing Secret in --job-namespace").argParser(notBlank),
];

const startTimeout = () =>
  new Option("--start-timeout <duration>", "give up when no pod has run for this long (default: 5m)").argParser(
    duration,
  );

export function addShardFlags(command: Command): void {
  command.optionsGroup(podGroup);
  addSwitch(command, "--in-cluster", "run as a Job in the cluster, and bring the results back");
  const inCluster = [
    ...jobOptions(),
    startTimeout(),
    new Option("--keep-job", "leave the Job and its rights in place"),
  ];
  for (const option of inCluster) command.addOption(option);
  const own = new Option("--shard <i/n>", "run only the i-th of n shares of the cases, counting from 1");
  command.addOption(own.argParser(shard).conflicts("watch").helpGroup("Run:"));
  command.hook("preAction", () => {
    const flags = command.opts();
    const stray = inCluster.find((option) => flags[option.attributeName()] !== undefined);
    if (!stray || flags.inCluster) return;
    const hint = stray.long === "--shards" ? "; to run one shard here, pass --shard i/n" : "";
    command.error(`error: ${stray.long} needs --in-cluster${hint}`);
  });
}

/** Call it after `test` has its flags, since `manifest` takes them too. */
export function register(program: Command, finish: (exitCode: number) => void): void {
  const manifest = program.command("manifest").description("print what runs a suite inside a cluster");
  const test = program.commands.find((command) => command.name() === "test");
  const suiteOptions = test?.options.filter(
    ({ helpGroupHeading, long }) => ![podGroup, "Output:"].includes(helpGroupHeading ?? "") && long !== "--shard",
  );
  const add = (name: "job" | "sonobuoy", description: string, options: Option[]) => {
    const command = manifest.command(name).description(description).argument("[dirs...]", "folders of cases");
    for (const option of suiteOptions ?? []) command.addOption(option);
    const named = new Option("--name <name>", "what it is called").argParser(objectName).default("seatrial");
    for (const option of [named, ...options]) command.addOption(option.helpGroup(podGroup));
    // They are accepted so that one command line serves for both, but a manifest is for no cluster in particular.
    const isShown = ({ hidden, helpGroupHeading }: Option) => !hidden && helpGroupHeading !== "Cluster:";
    command.configureHelp({ visibleOptions: ({ options }) => options.filter(isShown) });
    let given: Argument[] = [];
    // A command within a command gets its words as they were typed, and `--flag=false` must work here too.
    const parse = command.parseOptions.bind(command);
    command.parseOptions = (argv) => {
      given = groupArguments(command.options, argv);
      return parse(given.flatMap(({ words }) => words));
    };
    command.action(async (directories, flags) =>
      finish(await (await import("./manifest.ts"))[name](directories, flags, given)),
    );
  };
  add("job", "print an Indexed Job, with its suite, service account and rights", jobOptions());
  add("sonobuoy", "print a Sonobuoy plugin definition", podOptions());

  const collect = program
    .command("collect")
    .description("wait for a Job that `manifest job` printed, and report its results")
    .argument("[name]", "the Job's name", "seatrial")
    .option("--job-namespace <name>", "its namespace (default: the Job's name)", notBlank)
    .addOption(startTimeout());
  addAccessFlags(collect);
  addOutputFlags(collect);
  collect.action(async (name, flags) => finish(await (await import("./in-cluster.ts")).collect(name, flags)));

  program
    .command("in-pod", { hidden: true })
    .argument("[words...]")
    .action(async (words) => finish(await (await import("./in-pod.ts")).inPod(words)));
  program
    .command("remove-job", { hidden: true })
    .argument("<kubeconfig>")
    .argument("<queries>")
    .action(async (kubeconfig, queries) => (await import("./in-cluster.ts")).removeAbandoned(kubeconfig, queries));
}
