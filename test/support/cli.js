// Drives the built program on a project that the test writes, so that input and expectation share a screen.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { test as base, inject } from "vitest";
import { asOrdinaryUser, giveToOrdinaryUser } from "./ordinary-user.js";

export const bin = resolve(
  process.env.SEATRIAL_TEST_BIN ?? fileURLToPath(new URL("../../dist/seatrial.js", import.meta.url)),
);

/** A file's content is text, an object, or a list of either, which become its documents. */
function contentOf(content) {
  const documents = [content]
    .flat()
    .map((one) => (typeof one === "string" ? one : `${JSON.stringify(one, null, 2)}\n`));
  return documents.join("---\n");
}

export class Project {
  directory = realpathSync(mkdtempSync(join(tmpdir(), "project-")));
  #running = new Set();

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(name.endsWith("/") ? this.path(name) : dirname(this.path(name)), { recursive: true });
      if (!name.endsWith("/")) writeFileSync(this.path(name), contentOf(content), { mode: 0o755 });
    }
    return this;
  }

  path = (name) => join(this.directory, name);
  has = (name) => existsSync(this.path(name));
  read = (name) => readFileSync(this.path(name), "utf8");

  /**
   * `args` is a list, or text that is split at spaces. `cluster` is "bare", "full", "local" or "node" for a shared
   * one; without it the program finds none. On "node", or with `ordinary`, it runs as a user who is not root. `within`
   * is a command to run it under. Gives `{ child, output(), finished }`.
   */
  start(args, { cluster, env, program = bin, ordinary = cluster === "node", within = [] } = {}) {
    if (program === bin && !inject("isBuilt"))
      throw new Error("nothing is built for unit tests, so a test that runs the program belongs in test/integration");
    const binDirectory = inject("binDirectory");
    const own = [process.execPath, program, ...(Array.isArray(args) ? args : args.split(" "))];
    const command = ordinary ? asOrdinaryUser(inject("ordinaryUser"), own) : { argv: own };
    if (ordinary) giveToOrdinaryUser(this.directory);
    // Linux shares the processor by session, so in ours the servers would starve it. Outside ours, Ctrl-C misses it.
    const child = spawn("/usr/bin/setpriv", ["--pdeathsig", "TERM", "--", ...within, ...command.argv], {
      cwd: this.directory,
      detached: true,
      env: {
        ...process.env,
        PATH: [binDirectory ?? [], process.env.PATH].flat().join(delimiter),
        KUBECONFIG: cluster ? inject(`${cluster}Kubeconfig`) : this.path("no-kubeconfig"),
        NO_COLOR: "1",
        GITHUB_ACTIONS: undefined,
        // Node reads them at every start, and no test needs them.
        NODE_EXTRA_CA_CERTS: undefined,
        ...command.env,
        ...env,
      },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const text = { stdout: "", stderr: "", output: "" };
    for (const stream of ["stdout", "stderr"]) {
      child[stream].setEncoding("utf8").on("data", (chunk) => {
        text[stream] += chunk;
        text.output += chunk;
      });
    }
    this.#running.add(child);
    const finished = once(child, "close").then(([code, signal]) => {
      this.#running.delete(child);
      return { code, signal, ...text };
    });
    return { child, output: () => text.output, finished };
  }

  /** Gives `{ code, signal, stdout, stderr, output }`. */
  run(args, options) {
    return this.start(args, options).finished;
  }

  remove() {
    for (const child of this.#running) child.kill("SIGKILL");
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** vitest's `test`, with an empty `project` for each. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads the pattern to learn what a fixture needs
  project: async ({}, use) => {
    const project = new Project();
    await use(project);
    project.remove();
  },
});

const own = (kind, apiVersion) => (fields) => ({ apiVersion, kind, ...fields });

export const testSuite = own("TestSuite", "kuttl.dev/v1beta1");
export const testStep = own("TestStep", "kuttl.dev/v1beta1");
export const testAssert = own("TestAssert", "kuttl.dev/v1beta1");
export const v1 = {
  testSuite: own("TestSuite", "seatrial/v1"),
  testStep: own("TestStep", "seatrial/v1"),
  testAssert: own("TestAssert", "seatrial/v1"),
};

export const configMap = (name, data, metadata) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, ...metadata },
  data,
});
export const script = (text, more) => testStep({ commands: [{ script: text, ...more }] });
