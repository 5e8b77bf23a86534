import { expect, test } from "vitest";
import { namespaceRemedies } from "../../../src/local/namespace-remedies.ts";

const refused = "unshare: unshare failed: Operation not permitted";
const unmapped = "unshare: write failed /proc/self/uid_map: Operation not permitted";
const appArmor = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const clone = "/proc/sys/kernel/unprivileged_userns_clone";
const filtered = { "/proc/self/status": "NoNewPrivs:\t0\nSeccomp:\t2\n" };

test.each([
  ["Ubuntu 24.04", unmapped, { [appArmor]: "1\n", [clone]: "1\n" }, ["apparmor_restrict_unprivileged_userns=0"]],
  ["Debian 10", refused, { [clone]: "0\n" }, ["sysctl -w kernel.unprivileged_userns_clone=1"]],
  ["Docker", refused, filtered, ["seccomp=unconfined"]],
  ["Docker on Ubuntu", refused, { ...filtered, [appArmor]: "1\n" }, ["AppArmor restricts", "seccomp=unconfined"]],
  ["a filter that let the namespace be made", unmapped, filtered, []],
  ["room for one, where a node needs two", "", { "/proc/sys/user/max_user_namespaces": "1\n" }, ["is 1\nrun: sudo"]],
  ["a limit outside", "unshare: unshare failed: No space left on device", filtered, ["a limit on namespaces"]],
  ["nothing known", refused, { [appArmor]: "0\n", "/proc/self/status": "Seccomp:\t0\n" }, []],
])("%s", (_, refusal, files, remedies) => {
  expect(namespaceRemedies(refusal, (file) => files[file])).toEqual(
    remedies.map((text) => expect.stringContaining(text)),
  );
});
