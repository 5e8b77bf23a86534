// A new API server waits a second, and then writes some 150 built-in roles and bindings one by one. So they are cached
// after the first start, and put into a new etcd while the server loads. It still checks each of them. Nothing else of
// a cluster is cached, as the rest holds its certificates and addresses.
import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { dirname, join } from "node:path";
import { getKey, getList, getString, type Json, parseJson } from "../data/json.ts";
import { cacheDirectory } from "../process/binaries/catalog.ts";
import { privateDirectory } from "../process/reaper.ts";
import { attempt, codeOf } from "../util/errors.ts";
import { replyTo } from "../util/http.ts";
import { sleep, withTimeout } from "../util/time.ts";
import { etcdSocket } from "./flags.ts";

const kinds = ["clusterroles", "clusterrolebindings", "roles", "rolebindings"];
// "0" follows "/".
const ranges = kinds.map((kind) => ({ key: btoa(`/registry/${kind}/`), range_end: btoa(`/registry/${kind}0`) }));
// A smaller file is a script, which may run another version tomorrow.
const minServerBytes = 10e6;
const answerMs = 10_000;

/** It only saves time, so no method fails. */
export class CachedRoles {
  readonly #file?: string;

  constructor(
    apiServer: string,
    private readonly folder: string,
  ) {
    const { size, mtimeMs } = statSync(apiServer);
    const hash = createHash("sha256").update(`${apiServer} ${size} ${mtimeMs}`).digest("hex").slice(0, 16);
    if (size >= minServerBytes) this.#file = join(cacheDirectory(), "roles", `${hash}.json`);
  }

  /** Says whether they are now in etcd. */
  async restore(signal?: AbortSignal): Promise<boolean> {
    const entries = attempt(() => getList(parseJson(readFileSync(this.#file ?? "", "utf8")), "entries"));
    if (!entries?.length) return false;
    // Not if the API server has got there first.
    const compare = ranges.map((range) => ({ ...range, target: "VERSION", result: "EQUAL", version: 0 }));
    const reply = await this.#transact({ compare, success: entries.map((request_put) => ({ request_put })) }, signal);
    return getKey(reply, "succeeded") === true;
  }

  /** Once the API server is ready, and before anything else writes to it. */
  async save(signal?: AbortSignal): Promise<void> {
    const file = this.#file;
    if (!file) return;
    const reply = await this.#transact({ success: ranges.map((request_range) => ({ request_range })) }, signal);
    const entries = getList(reply, "responses")
      .flatMap((response) => getList(response, "response_range", "kvs"))
      .map((entry) => ({ key: getString(entry, "key"), value: getString(entry, "value") }));
    if (entries.length === 0) return;
    attempt(() => {
      const draft = `${file}.${randomUUID()}`;
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(draft, JSON.stringify({ entries }), { mode: 0o600 });
      renameSync(draft, file);
    });
  }

  /** Through etcd's JSON gateway, as soon as that listens. */
  async #transact(transaction: Json, parent?: AbortSignal): Promise<Json> {
    // A socket's path may have only about 100 bytes.
    const link = join(privateDirectory("etcd"), "s");
    return withTimeout(answerMs, parent, async (signal) => {
      symlinkSync(join(this.folder, etcdSocket), link);
      for (;;) {
        const outgoing = request({ socketPath: link, method: "POST", path: "/v3/kv/txn", agent: false, signal });
        try {
          return parseJson((await replyTo(outgoing, JSON.stringify(transaction))).text);
        } catch (error) {
          if (codeOf(error) !== "ENOENT" && codeOf(error) !== "ECONNREFUSED") throw error;
          await sleep(20, signal);
        }
      }
    })
      .catch(() => null)
      .finally(() => rmSync(dirname(link), { recursive: true, force: true }));
  }
}
