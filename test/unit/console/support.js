import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base } from "vitest";
import { converse } from "../../../src/console/converse.ts";
import { loadDialogue } from "../../../src/formats/console/load.ts";
import { dialogueText } from "../../support/console-dialogues.js";
import { device } from "../../support/console-lab.js";

export const onTerminal = { type: "program", command: [device] };

/** A folder and servers that end with the test. */
class Bench {
  directory = mkdtempSync(join(tmpdir(), "dialogue-"));
  #stops = [];

  path = (name) => join(this.directory, name);

  keep(server) {
    this.#stops.push(server.stop);
    return server;
  }

  /** `content` is a file's text, or sections to merge into the usual dialogue. */
  load(content, overrides) {
    const warnings = [];
    writeFileSync(this.path("test.yml"), typeof content === "string" ? content : dialogueText(content));
    const warn = (message, source) => warnings.push(`${source?.line ?? ""}: ${message}`);
    return { dialogue: loadDialogue(this.path("test.yml"), warn, overrides), warnings, warn };
  }

  /** Gives the outcome, with `log`, `warnings`, and the commands `sent` without their endings. */
  async run(content, target = onTerminal, overrides = {}, setting = {}) {
    const { dialogue, warnings, warn } = this.load(content, overrides);
    let log = "";
    const onText = (text) => {
      log += text;
    };
    const surroundings = { directory: this.directory, env: {} };
    const outcome = await converse(
      { ...dialogue, target },
      { surroundings, observer: { onText, onWarning: warn }, ...setting },
    );
    const sent = [...log.matchAll(/SENT '(.*?)(?:\\[rn])*'$/gm)].map(([, text]) => text);
    return { ...outcome, message: outcome.problem?.message, log, warnings, sent };
  }

  /** A TCP server for what no real one does on request. `serve` gets each socket and its number, from 1. */
  async serve(serve, type = "telnet") {
    const sockets = [];
    const server = createServer({ noDelay: true }, (socket) =>
      serve(
        socket.on("error", () => {}),
        sockets.push(socket),
      ),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    const stop = () => {
      server.close();
      for (const socket of sockets) socket.destroy();
    };
    return this.keep({ type, host: "127.0.0.1", port: server.address().port, stop });
  }

  /** Greets with a prompt, and lets `answer` deal with each line. */
  shell(answer, type) {
    return this.serve((socket, number) => {
      socket.write("box# ");
      onLines(socket, (line) => answer(line, socket, number));
    }, type);
  }

  end() {
    for (const stop of this.#stops) stop();
    rmSync(this.directory, { recursive: true, force: true });
  }
}

export function onLines(socket, listener) {
  let rest = "";
  socket.setEncoding("utf8").on("data", (text) => {
    const lines = (rest + text).split(/\r\n?|\n/);
    rest = lines.pop();
    for (const line of lines) listener(line);
  });
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads the pattern to learn what a fixture needs
  bench: async ({}, use) => {
    const bench = new Bench();
    await use(bench);
    bench.end();
  },
});

/** For a test that must time out. */
export const impatient = { timeoutMs: 1500, retries: 0 };
