import { type Command, Option } from "commander";
import { addSwitch, appendList, notBlank, wholeNumber } from "../arguments.ts";
import { addAccessFlags, addOutputFlags } from "../flags.ts";

export interface MonitorFlags {
  monitors?: "report" | "enforce" | "off";
  stability?: "stable" | "disruptive";
  onlyMonitors?: string[];
  disableMonitors?: string[];
  monitorNamespaces?: string[];
}

export function addMonitorFlags(command: Command, defaultMode = "report"): void {
  const mode = new Option("--monitors <mode>", `whether findings are shown or also count (default: ${defaultMode})`);
  const stability = new Option("--stability <level>", "disruptive if outages are caused on purpose (default: stable)");
  command
    .optionsGroup("Monitors:")
    .addOption(mode.choices(["report", "enforce", "off"]))
    .addOption(stability.choices(["stable", "disruptive"]))
    .option("--only-monitors <names>", "the monitors to run, with commas (default: all)", appendList)
    .option("--disable-monitors <names>", "monitors not to run", appendList)
    .option("--monitor-namespaces <names>", "watch only these namespaces, and the cases' own", appendList);
}

export function register(program: Command, finish: (exitCode: number) => void): void {
  const command = program
    .command("monitor")
    .description("monitor the cluster while any command runs")
    .usage("[options] -- <command...>")
    .argument("<command...>", "a program and its arguments")
    .option("--config <file>", "a TestSuite with a monitors field (default: seatrial.yaml)")
    .passThroughOptions();
  addAccessFlags(command);
  addSwitch(command, "--local", "use the local cluster, whose nodes are simulated (default if there is no kubeconfig)");
  command
    .option("--nodes <number>", "how many nodes it has (default: 3)", wholeNumber)
    .option("--kubernetes-version <version>", "of the local cluster", notBlank);
  addSwitch(command, "--offline", "never install a missing program");
  addMonitorFlags(command, "enforce");
  addOutputFlags(command);
  command.action(async (words, flags) => finish(await (await import("./command.ts")).monitor(words, flags)));
}
