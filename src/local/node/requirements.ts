// What a real node needs of the machine. Each problem is a cause, and on the next line its remedy.
import { closeSync, openSync, readFileSync } from "node:fs";
import { compareVersions } from "../../process/binaries/catalog.ts";
import { describeExit, run } from "../../process/child.ts";
import { findOnPath } from "../../process/path.ts";
import { attempt, codeOf, reasonOf, UserError } from "../../util/errors.ts";
import { containerRemedy, namespaceRemedies } from "../namespace-remedies.ts";
import { asNodeOwner, asNodeRoot, idCount, subordinateIds } from "./ids.ts";

// The node sees no other folders of the host.
const systemPath = "/usr/sbin:/usr/bin:/sbin:/bin";
const minimumUtilLinux = "2.36";

const packages = [
  { programs: ["unshare", "nsenter", "setpriv", "pivot_root"], apt: "util-linux", dnf: "util-linux" },
  { programs: ["mount", "umount"], apt: "mount", dnf: "util-linux" },
  { programs: ["ip"], apt: "iproute2", dnf: "iproute" },
  { programs: ["iptables"], apt: "iptables", dnf: "iptables-nft" },
  { programs: ["ldd", "getent"], apt: "libc-bin", dnf: "glibc-common" },
  { programs: ["hostname"], apt: "hostname", dnf: "hostname" },
  { programs: ["newuidmap", "newgidmap"], apt: "uidmap", dnf: "shadow-utils", isForUsers: true },
];

function missingPrograms(): string[] {
  const isMissing = (program: string) => !findOnPath(program, systemPath);
  const lacking = packages.filter(
    ({ programs, isForUsers }) => programs.some(isMissing) && !(isForUsers && process.geteuid?.() === 0),
  );
  if (lacking.length === 0) return [];
  const tool = isMissing("apt-get") && !isMissing("dnf") ? "dnf" : "apt";
  const names = [...new Set(lacking.map((each) => each[tool]))].join(" ");
  const programs = lacking.flatMap((each) => each.programs.filter(isMissing)).join(", ");
  const remedy = isMissing(tool) ? `install what Debian calls ${names}` : `run: sudo ${tool} install ${names}`;
  return [`there is no ${programs} in ${systemPath.replaceAll(":", ", ")}\n${remedy}`];
}

function missingIds(): string[] {
  try {
    subordinateIds();
    return [];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [error.message];
  }
}

function runSystem([program = "", ...args]: string[], signal?: AbortSignal) {
  return run(program, args, { cwd: "/", env: { PATH: systemPath, LC_ALL: "C" }, timeoutMs: 60_000, signal });
}

/** Gives the first line of the refusal, if there is one. */
async function refusalOf(command: string[], signal?: AbortSignal): Promise<string | undefined> {
  const result = await runSystem(command, signal);
  return result.code === 0 ? undefined : result.output.trim().split("\n")[0] || `it ${describeExit(result)}`;
}

/** The steps of a node's start that systems refuse, in namespaces that end with it. */
function trial(): string[] {
  const check = `lacks() { echo "lacks $1"; exit 1; }
    ip link add one type veth peer name other 2> /dev/null || lacks veth
    iptables -t nat -A POSTROUTING -j MASQUERADE 2> /dev/null || lacks iptables`;
  const node = asNodeRoot(["--net", "--uts", "--ipc", "--mount"], ["sh", "-c", check]);
  const mounts = ["sh", "-c", 'mount --no-mtab -t tmpfs tmpfs /run && exec "$@"', "sh"];
  return asNodeOwner(["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", ...mounts, ...node]);
}

function explainTrial(refusal: string): string[] {
  if (refusal === "lacks veth") return ["the kernel makes no veth devices\nrun: sudo modprobe veth"];
  if (refusal === "lacks iptables") {
    return [
      "iptables cannot add a NAT rule in a namespace\nrun: sudo modprobe -a nf_tables nft_compat nft_chain_nat iptable_nat xt_MASQUERADE",
    ];
  }
  if (/mount \/proc failed/.test(refusal)) {
    return [`parts of /proc are hidden, as in a container, so no other can be mounted\n${containerRemedy}`];
  }
  if (!/^(new[ug]idmap|cat): /.test(refusal)) return namespaceRemedies(refusal);
  const cause = `${idCount} subordinate ids cannot be mapped (${refusal})`;
  if (/^NoNewPrivs:\s*1/m.test(attempt(() => readFileSync("/proc/self/status", "utf8")) ?? "")) {
    return [`${cause}\nrun without no-new-privileges; in a pod, set allowPrivilegeEscalation: true`];
  }
  return [
    `${cause}\nnewuidmap and newgidmap must be setuid root; in a container, the ranges in /etc/subuid and ` +
      "/etc/subgid must be ids that the container has",
  ];
}

async function oldUtilLinux(signal?: AbortSignal): Promise<string[]> {
  const version = /util-linux (\d+\.\d+)/.exec((await runSystem(["unshare", "--version"], signal)).output)?.[1];
  if (version && compareVersions(version, minimumUtilLinux) >= 0) return [];
  const which = version ? `of util-linux ${version}` : "not util-linux's";
  return [`unshare is ${which}\ninstall util-linux ${minimumUtilLinux} or later, as in Debian 11 and Ubuntu 22.04`];
}

/** Everything that is known to stand in the way, so that it can be mended in one go. */
export async function containerProblems(signal?: AbortSignal): Promise<string[]> {
  if (process.platform !== "linux") {
    return ["a real node needs Linux\nrun seatrial in a Linux virtual machine, or use --start-kind"];
  }
  const problems = [...missingPrograms(), ...missingIds()];
  if (!findOnPath("unshare", systemPath)) return problems;
  const refusal = problems.length > 0 ? undefined : await refusalOf(trial(), signal);
  if (problems.length === 0 && !refusal) return [];
  const tooOld = await oldUtilLinux(signal);
  if (tooOld.length > 0) return [...problems, ...tooOld];
  // A refusal of even the simplest namespace has causes of its own, which the trial's output does not show.
  const basic = await refusalOf(["unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "true"], signal);
  const remedies = basic ? namespaceRemedies(basic) : refusal ? explainTrial(refusal) : [];
  const words = basic ?? refusal;
  if (words && remedies.length === 0)
    remedies.push(`the system refuses namespaces (${words})\nlook for a denial by AppArmor or SELinux in: sudo dmesg`);
  return [...problems, ...remedies];
}

export async function requireContainers(signal?: AbortSignal): Promise<void> {
  const problems = await containerProblems(signal);
  if (problems.length > 0) throw new UserError(`this machine cannot run real containers: ${problems.join("\n")}`);
}

/** Only traffic that leaves the cluster needs the device. */
export function tunProblem(): string | undefined {
  try {
    closeSync(openSync("/dev/net/tun", "r+"));
    return undefined;
  } catch (error) {
    const remedy =
      codeOf(error) === "EACCES"
        ? "run: sudo chmod 666 /dev/net/tun, which is how most systems have it"
        : "run: sudo modprobe tun, or start the container with --device /dev/net/tun";
    return `cannot open /dev/net/tun: ${reasonOf(error)}\n${remedy}`;
  }
}
