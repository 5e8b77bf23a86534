// How a start goes wrong, with stand-ins for programs that misbehave.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { startControlPlane } from "../../../src/local/control-plane.ts";
import { reaper } from "../../../src/process/reaper.ts";
import { eventually, linesOf, processesWith, scratch, writeScript } from "../../support/processes.js";

let home;

function standIn(name, body) {
  vi.stubEnv(`TEST_ASSET_${name}`, writeScript(join(home, name), `[ "$1" = --version ] && exec echo 3.6.4\n${body}`));
}

beforeEach(() => {
  home = scratch();
  reaper();
  vi.stubEnv("STARTED_BY", home);
  for (const name of ["ETCD", "KUBE_APISERVER", "KUBECTL"]) standIn(name, "echo thinking; sleep 300");
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await eventually(() => expect(processesWith("STARTED_BY", home)).toEqual([]));
  expect(readdirSync(reaper().directory).filter((name) => !name.startsWith("pipe-"))).toEqual([]);
});

test.each([
  ["ETCD", "etcd"],
  ["KUBE_APISERVER", "kube-apiserver"],
])("an early exit of %s is reported with its status and last output", async (variable, name) => {
  standIn(variable, "seq 100; echo unknown flag >&2; exit 2");
  const onDeath = vi.fn();
  await expect(startControlPlane({ onDeath })).rejects.toThrow(
    new RegExp(`: ${name} exited with status 2. Its last output:\n    90\n.*100\n    unknown flag$`, "s"),
  );
  expect(onDeath).not.toHaveBeenCalled();
});

test("a server that never answers is reported with what it last did", async () => {
  await expect(startControlPlane({ readyTimeoutMs: 500 })).rejects.toThrow(
    /^kube-apiserver was not ready in 500 ms: connect ECONNREFUSED.*thinking$/s,
  );
});

test("retries after a bind failure are bounded", async () => {
  standIn("KUBE_APISERVER", `echo >> ${home}/tries try; echo 'bind: address already in use'; exit 1`);
  await expect(startControlPlane()).rejects.toThrow("address already in use");
  expect(linesOf(join(home, "tries"))).toHaveLength(5);
});

test("an interrupted start leaves nothing, even of a cluster that was to be kept", async () => {
  const controller = new AbortController();
  const onOutput = (program) => program === "kube-apiserver" && controller.abort(new Error("enough"));
  vi.stubEnv("TMPDIR", scratch());
  await expect(startControlPlane({ keep: true, signal: controller.signal, onOutput })).rejects.toThrow(/^enough$/);
  expect(readdirSync(process.env.TMPDIR)).toEqual([]);
});
