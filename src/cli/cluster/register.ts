import type { Command } from "commander";
import { notBlank, wholeNumber } from "../arguments.ts";

export function register(program: Command, finish: (exitCode: number) => void): void {
  const cluster = program.command("cluster").description("keep a local cluster between runs");
  const add = (name: "up" | "down" | "status", description: string) =>
    cluster
      .command(name)
      .description(description)
      .option("--name <name>", "which of several kept clusters", "default")
      .action(async (flags) => finish(await (await import("./commands.ts"))[name](flags)));

  add("up", "start it unless it is up, and print its kubeconfig's path")
    .option("--nodes <count>", "how many simulated nodes (default: 3)", wholeNumber)
    .option("--kubernetes-version <version>", "such as 1.34 or 1.34.3", notBlank)
    .option("--offline", "install no missing program");
  add("down", "remove it and all that is in it");
  add("status", "say how it is; exit with 1 unless it is up").option("--json", "print JSON");
}
