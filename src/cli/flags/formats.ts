// The flags of `run` and `console`, which stand in for integration-tester and overwatcher.

import type { DeviceOverrides } from "../../config/dialogue.ts";
import { isPort, parseAddress } from "../../console/definition/address.ts";
import { mask } from "../../data/masking.ts";
import { parseLabels } from "../../data/selector.ts";
import { sensitiveName } from "../../record/secret-forms.ts";
import type { DialogueOverrides, DocumentOptions } from "../../suites/source.ts";
import { type Group, text, toggle, value } from "./flag.ts";
import { once } from "./test.ts";
import { append, appendList, atLeast, duration, notBlank, numberThat, parsedBy } from "./values.ts";

const withoutSecret = (pair: string) =>
  sensitiveName.test(pair.split("=", 1)[0] ?? "") ? pair.replace(/=.*/s, `=${mask}`) : pair;

export const documents: Group<DocumentOptions> = {
  heading: "Documents:",
  flags: {
    fixtures: value("--fixtures <paths>", "files or folders of objects that documents apply by name", appendList),
    policies: value("--policies <paths>", "files or folders of Rego that checks may import", appendList),
    params: value("--param <key=value>", "sets data.test.params.KEY; may be repeated", append, {
      rerun: withoutSecret,
    }),
    watch: value(
      "--watch <resources>",
      "what a loop over all of data.resources sees, such as pods,secrets",
      appendList,
    ),
    checkTimeoutMs: value("--check-timeout <duration>", "the time limit for each check (default: 30s)", duration),
    preserve: toggle("--preserve", "keep what the documents create"),
    dryRun: toggle("--dry-run", "read and compile the documents, and apply nothing"),
    trace: value("--trace <what>", '"rego" logs each evaluation', appendList),
  },
};

export const device: Group<DeviceOverrides> = {
  heading: "Device (default: the file's target, else ser2net on localhost:3000):",
  flags: {
    server: value("--server <host>", "the host of ser2net or telnet (default: localhost)", notBlank),
    port: value("--port <port>", "its port (default: 3000)", numberThat(isPort, "a port from 1 to 65535")),
    telnet: toggle("--telnet", "the server is the device's own telnet"),
    endr: toggle("--endr", "on a serial line, end commands with CR LF rather than LF"),
    serial: value("--serial <device>", "a serial device", notBlank),
    baud: value("--baud <rate>", "its speed (default: 115200)", atLeast(1)),
    ssh: value("--ssh <[user@]host[:port]>", "an SSH server", parsedBy(parseAddress, "[user@]host[:port]")),
    identity: text("--identity <file>", "the private key (default: the agent's, and those in ~/.ssh)"),
    passwordEnv: text("--password-env <variable>", "the variable with the password, or the key's passphrase"),
    knownHosts: text("--known-hosts <file>", "the trusted host keys (default: ~/.ssh/known_hosts)"),
    hostKey: text("--host-key <SHA256:…>", "the one trusted fingerprint", { conflicts: ["--known-hosts"] }),
    pod: value("--pod <name>", "a pod", notBlank),
    selector: value("-l, --selector <k=v,…>", "a pod by its labels", parsedBy(parseLabels, "labels, such as app=db")),
    namespace: value("-n, --namespace <name>", "its namespace (default: the context's)", notBlank),
    container: value("-c, --container <name>", "its container (default: the first)", notBlank),
    attach: toggle("--attach", "talk to the container's own process, not to a command"),
  },
};

export const dialogue: Group<DialogueOverrides & { strict?: boolean }> = {
  heading: "Dialogue (these override the file's options):",
  flags: {
    strict: toggle("--strict", "has no effect: a dialogue is always strict"),
    seed: value("--seed <seed>", "replay the random decisions of the run that logged it", notBlank, once),
    loops: value("--loops <count>", "run the test this often, even an endless one", atLeast(1)),
    timeoutMs: value("--timeout <duration>", "the watchdog's period; 0 for none (default: 300s)", duration),
    quietMs: value(
      "--quiet-time <duration>",
      "the silence after which an open line is judged (default: 100ms)",
      duration,
    ),
    characterDelayMs: value("--char-delay <duration>", "the pause before each character, for slow lines", duration),
  },
};

export const dialogueFiles = {
  heading: "Output:",
  flags: {
    log: value("--log <file>", "the log (default: NAME_testresults.log in the artifacts folder)", notBlank),
    asciicast: value("--asciicast <file>", "also record the session for asciinema", notBlank),
  },
};
