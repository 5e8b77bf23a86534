// The flags of `chainsaw test` that kuttl does not have.

import { Command, Option } from "commander";
import { addSwitch, appendList, notBlank } from "../arguments.ts";
import { append, atLeast, duration } from "../flags.ts";

const timeoutNames = ["apply", "assert", "cleanup", "delete", "error", "exec"] as const;
const reportFormats = ["JSON", "XML", "JUNIT-TEST", "JUNIT-STEP", "JUNIT-OPERATION"] as const;
const propagations = ["Orphan", "Background", "Foreground"] as const;

export type ChainsawFlags = { [Name in (typeof timeoutNames)[number] as `${Name}Timeout`]?: number } & KubeFlags & {
    testDir?: string[];
    testFile?: string;
    selector?: string[];
    includeTestRegex?: string;
    excludeTestRegex?: string;
    fullName?: boolean;
    shardIndex?: number;
    shardCount?: number;
    repeatCount?: number;
    values?: string[];
    set?: string[];
    setString?: string[];
    template?: boolean;
    defaultCompiler?: "jp" | "cel";
    cluster?: string[];
    noCluster?: boolean;
    cleanupDelay?: number;
    deletionPropagationPolicy?: (typeof propagations)[number];
    fastNamespaceDeletion?: boolean;
    forceTerminationGracePeriod?: number;
    reportFormat?: (typeof reportFormats)[number];
    reportPath?: string;
    noColor?: boolean;
  };

const kubeTexts = `as as-uid certificate-authority client-certificate client-key cluster context namespace password
  proxy-url request-timeout server tls-server-name token user username`.split(/\s+/);

type KubeText =
  | "As"
  | "AsUid"
  | "CertificateAuthority"
  | "ClientCertificate"
  | "ClientKey"
  | "Cluster"
  | "Context"
  | "Password"
  | "ProxyUrl"
  | "RequestTimeout"
  | "Server"
  | "TlsServerName"
  | "Token"
  | "User"
  | "Username";

export type KubeFlags = { [Name in KubeText as `kube${Name}`]?: string } & {
  kubeAsGroup?: string[];
  kubeDisableCompression?: boolean;
  kubeInsecureSkipTlsVerify?: boolean;
};

function addSuiteFlags(command: Command): void {
  command
    .option("--test-dir <dirs>", "folders to read as Chainsaw's, whatever they hold", appendList)
    .option("--test-file <name>", "the name of a test's file (default: chainsaw-test)")
    .option("--selector <query>", "only the Tests whose labels match", append)
    .option("--include-test-regex <regexp>", "as Go's -run, on chainsaw/NAME")
    .option("--exclude-test-regex <regexp>", "as Go's -skip, on chainsaw/NAME");
  addSwitch(command, "--full-name", "those two match chainsaw/FOLDER[NAME]");
  command
    .option("--shard-index <number>", "which part to run, from 0", atLeast(0))
    .option("--shard-count <number>", "how many parts the Tests are cut into", atLeast(0))
    .option("--repeat-count <number>", "as --repeat", atLeast(1))
    .option("--values <files>", "merged into $values; - is standard input", appendList)
    .option("--set <k=v,…>", "sets parts of $values, as Helm does", append)
    .option("--set-string <k=v,…>", "the same, always as text", append);
  addSwitch(command, "--template", "fill in the expressions in manifests (default: true)");
  command
    .addOption(new Option("--default-compiler <language>", "of expressions (default: jp)").choices(["jp", "cel"]))
    .option("--cluster <name=file[:context]>", "a cluster that tests may name", appendList);
  addPositive(command, "--no-cluster", "run without a cluster");
  for (const name of timeoutNames) command.option(`--${name}-timeout <duration>`, `the default for ${name}`, duration);
  command
    .option("--cleanup-delay <duration>", "pause before a step's objects are deleted", duration)
    .option("--force-termination-grace-period <duration>", "written into the pods that tests apply", duration)
    .addOption(new Option("--deletion-propagation-policy <policy>", "default: Background").choices(propagations));
  addSwitch(command, "--fast-namespace-deletion", "do not wait for a namespace to go");
  addSwitch(command, "--remarshal", "has no effect: anchors always work");
  command
    .addOption(new Option("--report-format <format>", "a report in Chainsaw's shape").choices(reportFormats))
    .option("--report-path <dir>", "where it goes");
}

/** A switch whose name happens to start with "no". */
function addPositive(command: Command, flag: string, description: string): void {
  command.addOption(Object.assign(new Option(flag, description), { negate: false }));
  command.addOption(new Option(flag.replace("--", "--no-")).hideHelp());
}

export function addChainsawFlags(command: Command): void {
  addSuiteFlags(command.optionsGroup("Chainsaw:"));
  addPositive(command, "--no-color", "print no colours");
  const hiddenFrom = command.options.length;
  for (const name of kubeTexts)
    command.option(`--kube-${name} <value>`, "", name === "context" || name === "server" ? notBlank : (text) => text);
  command.option("--kube-as-group <group>", "", append);
  for (const name of ["disable-compression", "insecure-skip-tls-verify"]) addSwitch(command, `--kube-${name}`, "");
  for (const option of command.options.slice(hiddenFrom)) option.hideHelp();
}

/** Those that were given, of the flags that only a Chainsaw suite heeds. */
export function chainsawFlagsIn(flags: object): string[] {
  const command = new Command();
  addSuiteFlags(command);
  return command.options.flatMap((option) =>
    !option.negate && option.attributeName() in flags ? (option.long ?? []) : [],
  );
}
