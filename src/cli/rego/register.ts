// The commands that stand in for integration-tester's. Their code is loaded only when one is chosen.
import { type Command, Option } from "commander";
import { addSwitch, appendList, groupArguments, notBlank } from "../arguments.ts";
import {
  type AccessFlags,
  addAccessFlags,
  addOutputFlags,
  addStartFlags,
  atLeast,
  duration,
  type OutputFlags,
  type RunFlags,
  type StartFlags,
} from "../flags.ts";
import type { SelectionFlags } from "../history/register.ts";
import { addMonitorFlags, type MonitorFlags } from "../monitors/register.ts";

export interface DocumentFlags {
  fixtures?: string[];
  policies?: string[];
  offline?: boolean;
}

export interface RunDocumentsFlags
  extends DocumentFlags,
    AccessFlags,
    StartFlags,
    OutputFlags,
    MonitorFlags,
    Pick<SelectionFlags, "history">,
    Pick<RunFlags, "parallel" | "retries" | "repeat" | "failFast" | "maxTime"> {
  param?: string[];
  watch?: string[];
  checkTimeout?: number;
  preserve?: boolean;
  dryRun?: boolean;
  trace?: string[];
  format?: string;
}

export interface GetFlags extends AccessFlags {
  local?: boolean;
}

export function addDocumentFlags(command: Command): void {
  command
    .optionsGroup("Documents:")
    .option("--fixtures <paths>", "files or folders of objects that documents apply by name", appendList)
    .option("--policies <paths>", "files or folders of Rego that checks may import", appendList);
}

const append = (text: string, earlier: string[] = []) => [...earlier, text];

function addRunFlags(command: Command): void {
  addDocumentFlags(command);
  command
    .option("--param <key=value>", "sets data.test.params.KEY; may be repeated", append)
    .option("--watch <resources>", "what a loop over all of data.resources sees, such as pods,secrets", appendList)
    .option("--check-timeout <duration>", "the limit on each check (default: 30s)", duration);
  addSwitch(command, "--preserve", "keep what the documents create");
  addSwitch(command, "--dry-run", "read and compile the documents, and apply nothing");
  addAccessFlags(command);
  addStartFlags(command);
  command
    .optionsGroup("Run:")
    .option("--parallel <documents>", "how many run at once, if they share no objects (default: 1)", atLeast(1))
    .option("--max-time <duration>", "the limit on the whole run", duration)
    .option("--retries <number>", "run a failed document again; one that then passes is flaky", atLeast(0))
    .option("--repeat <number>", "run each document this many times", atLeast(1));
  addSwitch(command, "--fail-fast", "start no document after one has failed");
  command
    .option("--history <file>", "the history that the run is added to (default: .seatrial/history.db)", notBlank)
    .addOption(new Option("--no-history", "do not add the run to it"));
  addMonitorFlags(command);
  addOutputFlags(command);
  command
    .option("--format <format>", "tree, tap, or summary for a line a document (default: tree)")
    .option("--trace <what>", '"rego" logs each evaluation', appendList);
}

export function register(program: Command, finish: (exitCode: number) => void): void {
  const run = program
    .command("run")
    .description("run YAML+Rego test documents, as integration-tester does")
    .argument("[files...]", "the documents");
  addRunFlags(run);
  run.action(async (files: string[], flags: RunDocumentsFlags) => {
    const given = groupArguments(run.options, program.args.slice(1));
    finish(await (await import("./run.ts")).runDocuments(files, flags, given));
  });

  const get = program.command("get").description("list what YAML+Rego documents have left in the cluster");
  const listings = { objects: "list the objects", tests: "list the runs that they belong to" };
  for (const what of ["objects", "tests"] as const) {
    const command = get.command(what).description(listings[what]);
    addAccessFlags(command);
    addSwitch(command, "--local", "the local cluster that is kept (default if there is no kubeconfig)");
    command.action(async (flags: GetFlags) => finish(await (await import("./get.ts")).get(what, flags)));
  }
}
