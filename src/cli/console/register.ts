// The console command and its flags. Its code is loaded only when it is chosen.
import { type Command, InvalidArgumentError, Option } from "commander";
import { type Address, isPort, parseAddress, parseLabels } from "../../console/definition/address.ts";
import { addSwitch, notBlank, wholeNumber } from "../arguments.ts";
import { type AccessFlags, addAccessFlags, addOutputFlags, duration, type OutputFlags } from "../flags.ts";

export interface ConsoleFlags extends AccessFlags, OutputFlags {
  server?: string;
  port?: number;
  telnet?: boolean;
  endr?: boolean;
  serial?: string;
  baud?: number;
  ssh?: Address;
  identity?: string;
  passwordEnv?: string;
  knownHosts?: string;
  hostKey?: string;
  pod?: string;
  selector?: Record<string, string>;
  namespace?: string;
  container?: string;
  attach?: boolean;
  seed?: string;
  loops?: number;
  timeout?: number;
  quietTime?: number;
  charDelay?: number;
  log?: string;
  asciicast?: string;
}

function checked<T>(parse: (text: string) => T | undefined, kind: string): (text: string) => T {
  return (text) => {
    const value = parse(text);
    if (value === undefined) throw new InvalidArgumentError(`It must be ${kind}.`);
    return value;
  };
}

const numberThat = (fits: (number: number) => boolean, kind: string) =>
  checked((text) => [wholeNumber(text)].find(fits), kind);
const positive = numberThat((number) => number > 0, "1 or more");

export function register(program: Command, finish: (exitCode: number) => void): void {
  const command = program
    .command("console")
    .description("run a console dialogue, as overwatcher does")
    .usage("<file> [options] [-- command...]")
    .argument("<file>", "the dialogue")
    .argument("[command...]", "after --: a program to talk to; with --ssh or --pod it runs there")
    .optionsGroup("Device (default: the file's target, else ser2net on localhost:3000):")
    .option("--server <host>", "the host of ser2net or telnet (default: localhost)", notBlank)
    .option("--port <port>", "its port (default: 3000)", numberThat(isPort, "a port from 1 to 65535"));
  addSwitch(command, "--telnet", "the server is the device's own telnet");
  addSwitch(command, "--endr", "on a serial line, end commands with CR LF rather than LF");
  command
    .option("--serial <device>", "a serial device", notBlank)
    .option("--baud <rate>", "its speed (default: 115200)", positive)
    .option("--ssh <[user@]host[:port]>", "an SSH server", checked(parseAddress, "[user@]host[:port]"))
    .option("--identity <file>", "the private key (default: the agent's, and those in ~/.ssh)")
    .option("--password-env <variable>", "the variable with the password, or the key's passphrase")
    .option("--known-hosts <file>", "the trusted host keys (default: ~/.ssh/known_hosts)")
    .addOption(new Option("--host-key <SHA256:…>", "the one trusted fingerprint").conflicts("knownHosts"))
    .option("--pod <name>", "a pod", notBlank)
    .option("-l, --selector <k=v,…>", "a pod by its labels", checked(parseLabels, "labels, such as app=db"))
    .option("-n, --namespace <name>", "its namespace (default: the context's)", notBlank)
    .option("-c, --container <name>", "its container (default: the first)", notBlank);
  addSwitch(command, "--attach", "talk to the container's own process, not to a command");
  command.optionsGroup("Dialogue (these beat the file's options):");
  addSwitch(command, "--strict", "has no effect: a dialogue is always strict");
  command
    .option("--seed <seed>", "replay the random decisions of the run that logged it", notBlank)
    .option("--loops <count>", "run the test this often, even an endless one", positive)
    .option("--timeout <duration>", "the watchdog's period; 0 for none (default: 300s)", duration)
    .option("--quiet-time <duration>", "the silence after which an open line is judged (default: 100ms)", duration)
    .option("--char-delay <duration>", "the pause before each character, for slow lines", duration);
  addAccessFlags(command);
  addOutputFlags(command);
  command
    .option("--log <file>", "the log (default: NAME_testresults.log in the artifacts folder)", notBlank)
    .option("--asciicast <file>", "also record the session for asciinema", notBlank)
    .action(async (file: string, words: string[], flags: ConsoleFlags) => {
      finish(await (await import("./run.ts")).runConsole(file, words, flags, command));
    });
}
