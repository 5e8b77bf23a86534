// Why a system refuses a user namespace, and what lifts the refusal.
import { readFileSync } from "node:fs";
import { attempt } from "../util/errors.ts";

const readSystemFile = (file: string) => attempt(() => readFileSync(file, "utf8"));

const setting = (name: string, value: number) =>
  `run: sudo sysctl -w ${name}=${value}, and to keep it, add ${name}=${value} to a file in /etc/sysctl.d`;

/** Each is a cause, and on the next line its remedy. Ask only after a refusal: not all of them apply to every user. */
export function namespaceRemedies(refusal: string, read = readSystemFile): string[] {
  const sysctl = (name: string) => read(`/proc/sys/${name.replace(".", "/")}`)?.trim();
  const found: string[] = [];
  for (const kind of ["user", "net", "mnt", "pid", "uts", "ipc"]) {
    const name = `user.max_${kind}_namespaces`;
    // A real node nests two.
    if (Number(sysctl(name)) < 2) found.push(`the sysctl ${name} is ${sysctl(name)}\n${setting(name, 16_384)}`);
  }
  if (found.length > 0) return found;
  if (/No space left/.test(refusal)) {
    return [
      "a limit on namespaces is reached, here or outside this container\nraise it: see sysctl -a -r '^user.max_'",
    ];
  }
  const clone = "kernel.unprivileged_userns_clone";
  if (sysctl(clone) === "0") found.push(`the sysctl ${clone} is 0\n${setting(clone, 1)}`);
  const appArmor = "kernel.apparmor_restrict_unprivileged_userns";
  if (sysctl(appArmor) === "1") {
    found.push(`AppArmor restricts user namespaces, as Ubuntu has since 23.10\n${setting(appArmor, 0)}`);
  }
  if (/^Seccomp:\s*2/m.test(read("/proc/self/status") ?? "") && /unshare failed/.test(refusal)) {
    found.push(`a seccomp filter, such as a container's, may forbid namespaces\n${containerRemedy}`);
  }
  return found;
}

export const containerRemedy =
  "start the container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined " +
  "--security-opt systempaths=unconfined (podman: unmask=ALL), or make the pod privileged";
