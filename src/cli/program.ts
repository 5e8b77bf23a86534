// The commands. Each one's code is loaded only when it is chosen.
import { Command, CommanderError } from "commander";
import { messageOf, UserError } from "../util/errors.ts";
import { version } from "../util/version.ts";
import { type Argument, addSwitch, groupArguments, notBlank, wholeNumber } from "./arguments.ts";
import { addChainsawFlags } from "./chainsaw/flags.ts";
import { register as registerClean } from "./clean/register.ts";
import { register as registerCluster } from "./cluster/register.ts";
import { register as registerConsole } from "./console/register.ts";
import { addShardFlags, isUnderSonobuoy, register as registerDistribute } from "./distribute/register.ts";
import { exitCodes, printError } from "./exit.ts";
import { addAccessFlags, addOutputFlags, addReportFlags, addRunFlags, addStartFlags, addSuiteFlags } from "./flags.ts";
import { addSelectionFlags, register as registerHistory } from "./history/register.ts";
import { addMonitorFlags, register as registerMonitors } from "./monitors/register.ts";
import { addDocumentFlags, register as registerRego } from "./rego/register.ts";

function addTestFlags(command: Command): Command {
  for (const add of [
    addSuiteFlags,
    addAccessFlags,
    addStartFlags,
    addRunFlags,
    addMonitorFlags,
    addSelectionFlags,
    addOutputFlags,
    addChainsawFlags,
  ])
    add(command);
  return command;
}

/** Gives the exit code. */
export async function runProgram(argv: string[]): Promise<number> {
  let code = exitCodes.passed;
  let hasStarted = false;
  let given: Argument[] = [];
  const program = new Command("seatrial")
    .description("Runs acceptance tests of Kubernetes operators.")
    .version(`seatrial ${version}`, "--version", "print the version")
    .enablePositionalOptions()
    .exitOverride();

  const test = program
    .command("test")
    .description("run a kuttl or Chainsaw suite")
    .argument("[dirs...]", "folders of cases");
  addShardFlags(addTestFlags(test));
  test.action(async (directories, flags) => {
    const runTest = async (chosen: typeof flags) =>
      chosen.inCluster
        ? (await import("./distribute/in-cluster.ts")).testInCluster(directories, chosen, given)
        : (await import("./commands/test.ts")).test(directories, chosen, given);
    hasStarted = true;
    code = await (isUnderSonobuoy(process.env)
      ? (await import("./distribute/sonobuoy.ts")).asSonobuoyPlugin(flags, runTest)
      : runTest(flags));
  });

  const oneOffs = { assert: "wait until objects match the files", errors: "wait until no object matches the files" };
  for (const role of ["assert", "errors"] as const) {
    const command = program
      .command(role)
      .description(oneOffs[role])
      .argument("<files...>", "files, folders or URLs")
      .option("-n, --namespace <name>", "for objects that name none", notBlank, "default")
      .option("--timeout <seconds>", "how long to wait", wholeNumber, 5);
    addAccessFlags(command);
    addOutputFlags(command);
    command.action(async (locations, flags) => {
      code = await (await import("./commands/one-off.ts")).oneOff(role, locations, flags, given);
    });
  }

  const inspections = {
    lint: "find a suite's mistakes, without a cluster",
    list: "list a suite's cases, without a cluster",
  };
  for (const name of ["lint", "list"] as const) {
    const command = program.command(name).description(inspections[name]).argument("[dirs...]", "folders of cases");
    addSwitch(command, "--json", "print JSON");
    if (name === "lint") addDocumentFlags(command);
    addTestFlags(command).action(async (directories, flags) => {
      code = await (await import("./commands/inspect.ts"))[name](directories, flags);
    });
    // They take all of test's flags, so that one command line serves for the three.
    for (const option of command.options)
      option.hideHelp(![undefined, "Suite:"].includes(option.helpGroupHeading) || option.hidden);
  }

  const report = program
    .command("report")
    .description("draw a recorded run again, or merge several")
    .argument("[records...]", "default: the latest; several are merged");
  addReportFlags(report);
  report.action(async (record, flags) => {
    code = await (await import("./commands/report.ts")).report(record, flags);
  });

  const finish = (exitCode: number) => {
    code = exitCode;
  };
  for (const register of [
    registerRego,
    registerConsole,
    registerMonitors,
    registerCluster,
    registerClean,
    registerHistory,
    registerDistribute,
  ])
    register(program, finish);

  program
    .command("init")
    .description("write a first suite from an operator's CRDs and samples")
    .argument("[dir]", "the folder for its cases", "test/seatrial")
    .option("--crd-dir <dir>", "the CRDs (default: config/crd/bases, or another usual place)")
    .option("--samples <path>", "sample resources (default: config/samples, or another usual place)")
    .action(async (directory, flags) => (await import("../suites/init/init.ts")).init(directory, flags));

  program
    .command("schema")
    .description("print a JSON Schema for editors")
    .argument("[name]", "step, testsuite, teststep, testassert or testfile", "step")
    .action(async (name) => (await import("./commands/schema.ts")).printSchema(name));

  program
    .command("version")
    .description("print the version")
    .action(() => console.log(`seatrial ${version}`));

  try {
    const [name, ...rest] = commandFirst(argv);
    const command = program.commands.find((one) => one.name() === name);
    given = groupArguments(command?.options ?? [], rest);
    await program.parseAsync([...(name === undefined ? [] : [name]), ...given.flatMap(({ words }) => words)], {
      from: "user",
    });
    return code;
  } catch (error) {
    if (argv[0] === "test" && !hasStarted && isUnderSonobuoy(process.env)) {
      // Sonobuoy waits for results until its own timeout, so it must hear even of a bad flag.
      const { asSonobuoyPlugin } = await import("./distribute/sonobuoy.ts");
      await asSonobuoyPlugin({}, () => Promise.reject(new UserError(messageOf(error)))).catch(() => {});
    }
    if (error instanceof CommanderError) return error.exitCode === 0 ? exitCodes.passed : exitCodes.usage;
    printError(error);
    return exitCodes.usage;
  }
}

/** kuttl takes `--as` before the command too. */
function commandFirst(argv: string[]): string[] {
  const length = argv[0] === "--as" ? 2 : argv[0]?.startsWith("--as=") ? 1 : 0;
  return [...argv.slice(length, length + 1), ...argv.slice(0, length), ...argv.slice(length + 1)];
}
