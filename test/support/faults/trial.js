// Runs a suite through the proxy under one schedule, and judges the run against a clean one.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { operatorAgent } from "./operator.js";
import { startProxy } from "./proxy.js";
import { scheduleOf } from "./schedule.js";
import { suites } from "./suites.js";

const credential = '{"status": {"token": "token-%s"}}';
const plugin = {
  apiVersion: "client.authentication.k8s.io/v1",
  interactiveMode: "Never",
  command: "/bin/sh",
  args: ["-c", `printf '${credential}' $$`],
};

/** For the proxy. Credentials are never sent without TLS. */
export async function tlsFrom(createAuthority) {
  const authority = await createAuthority("fault proxy");
  const { key, certificate } = await authority.issueServer(["127.0.0.1"]);
  return { key, cert: certificate, ca: authority.certificate };
}

/**
 * Without a seed the run is clean. `kinds` replaces the seed's choice of faults, and `rules` come before them.
 * With `runsOperator`, a suite of `seatrial test` has the operator as its controller, behind seatrial's own proxy.
 * Gives what happened, for `judge`.
 */
export async function runTrial(
  { bin, flags = [], stage, tls, hangMs = 300_000, runsOperator },
  { suite, seed, kinds, rules = [], onProxy },
) {
  const tag = `t${randomBytes(4).toString("hex")}`;
  const steady = (text) =>
    text
      .replaceAll(tag, "TAG")
      .replaceAll(stage.home, "HOME")
      .replace(/generated-\w+/g, "generated")
      .replace(/\b(kuttl|chainsaw|seatrial)-[\w-]+/g, "NAMESPACE");
  const schedule = scheduleOf(seed, steady, seed === undefined ? [] : kinds);
  const proxy = await startProxy(stage.upstream, [...rules, ...schedule.rules], tls);
  const directory = mkdtempSync(join(tmpdir(), "trial-"));
  try {
    const hasController = runsOperator && suites[suite](stage, tag).args[0] === "test";
    const { files, args } = suites[suite](hasController ? { ...stage, operator: tag } : stage, tag);
    if (hasController) {
      const program = fileURLToPath(new URL("operator.js", import.meta.url));
      const controllers = [{ name: "operator", command: process.execPath, args: [program, tag] }];
      const config = { apiVersion: "seatrial/v1", kind: "TestSuite", controllers };
      writeFileSync(join(directory, "seatrial.yaml"), JSON.stringify(config));
    }
    for (const [name, documents] of Object.entries(files)) {
      const file = join(directory, "suite", name);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(
        file,
        documents.map((one) => (typeof one === "string" ? one : `${JSON.stringify(one)}\n`)).join("---\n"),
      );
    }
    const users = [{ name: "proxy", user: { exec: plugin } }];
    writeFileSync(join(directory, "kubeconfig"), JSON.stringify({ ...proxy.kubeconfig, users }));
    onProxy?.(proxy);
    const ending = await runProgram(
      [bin, ...args, ...flags, "--kubeconfig=kubeconfig", "--record=record", "--no-history"],
      directory,
      hangMs,
    );
    const events = eventsIn(join(directory, "record", "events.jsonl"));
    return {
      ...ending,
      kinds: schedule.kinds,
      injected: schedule.injected,
      verdicts: verdictsOf(events, steady),
      writes: writesOf(
        proxy.requests.filter((one) => !isOperators(one)),
        steady,
      ),
      proxied: proxy.requests.filter(isOperators).length,
      ...(await stage.damage(tag, events[0]?.id ?? "none")),
    };
  } finally {
    proxy.close();
    rmSync(directory, { recursive: true, force: true });
  }
}

const isOperators = ({ headers }) => headers["user-agent"] === operatorAgent;

async function runProgram(args, cwd, hangMs) {
  const env = { ...process.env, NO_COLOR: "1", GITHUB_ACTIONS: undefined };
  const options = { cwd, env, stdio: ["ignore", "pipe", "pipe"], timeout: hangMs, killSignal: "SIGKILL" };
  // Linux shares the processor by session, and on a busy machine runs in ours would starve the proxy.
  const child = spawn(process.execPath, args, { ...options, detached: true });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
  }
  const [code] = await once(child, "close");
  return { code, hung: child.killed, output };
}

function eventsIn(file) {
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  return lines.slice(0, -1).map((line) => JSON.parse(line));
}

/** With the first problem of each failure: a case that fails because it could not read has not been tested. */
function verdictsOf(events, steady) {
  const verdicts = events
    .flatMap((event) => (event.type === "cases-found" ? event.cases : []))
    .map(({ id, name }) => {
      const own = events.filter((event) => event.case === id);
      const status = own.find(({ type }) => type === "case-finished")?.status ?? "unfinished";
      const problems = own.flatMap((event) => (event.type === "step-finished" ? event.problems : []));
      return [name, [status, ...problems.map(({ message }) => steady(message))].join(": ")];
    });
  return Object.fromEntries(verdicts);
}

/** How many distinct objects the server created, and deleted, under each name. */
function writesOf(requests, steady) {
  const uids = {};
  for (const { method, path, landed } of requests) {
    if (!["POST", "DELETE"].includes(method) || !(landed?.status < 300)) continue;
    const { metadata, details } = JSON.parse(landed.body);
    const what = steady(method === "POST" ? `created ${path}/${metadata.name}` : `deleted ${path}`);
    uids[what] = (uids[what] ?? new Set()).add(metadata?.uid ?? details?.uid);
  }
  return Object.fromEntries(Object.entries(uids).map(([what, distinct]) => [what, distinct.size]));
}

/** Lists of what went wrong, all empty for a good run. A clean run is held to its cases' names. */
export function judge(run, clean) {
  const expected = (name) => clean?.verdicts[name] ?? `${name.slice(0, 4)}ed`;
  const got = (name) => (clean ? run.verdicts[name] : run.verdicts[name].split(":")[0]);
  const names = Object.keys((clean ?? run).verdicts);
  const wrong = names.filter((name) => got(name) !== expected(name));
  const isRepeated = ([what, times]) => clean && times > (clean.writes[what] ?? 0);
  return {
    "wrong verdicts": [
      ...wrong.map((name) => `${name} gave "${run.verdicts[name]}" for "${expected(name)}"`),
      // Each suite has a case that must fail.
      ...(run.hung || run.code === 1 ? [] : [`the exit code is ${run.code}`]),
      ...(names.length === 0 ? ["no case ran"] : []),
    ],
    hangs: run.hung ? ["it had to be killed"] : [],
    "done twice": Object.entries(run.writes)
      .filter(isRepeated)
      .map(([what, times]) => `${what} ${times} times`),
    "left behind": run.left,
    "wrongly deleted": run.lost,
  };
}
