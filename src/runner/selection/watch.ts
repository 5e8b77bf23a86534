// --watch: after the first batch, a batch of the cases whose files have changed, for as long as the run lasts.
import { basename, dirname, resolve, sep } from "node:path";
import { watch } from "chokidar";
import { Alarm } from "../../engine/wait/alarm.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { messageOf } from "../../util/errors.ts";
import { stateDirectory } from "../../util/state.ts";
import { sleep } from "../../util/time.ts";
import type { Session } from "../session.ts";

// An editor saves in several writes, and a checkout changes many files.
const settleMs = 100;

const isInside = (file: string, directory: string) => `${file}${sep}`.startsWith(`${resolve(directory)}${sep}`);
const isEditorsOwn = (path: string) => /^\.#|^#.*#$|~$|\.sw[px]$|^4913$/.test(basename(path));

export async function* changingBatches(
  first: CaseEntry[],
  find: () => Promise<CaseEntry[]>,
  session: Session,
): AsyncGenerator<CaseEntry[]> {
  let batch = first;
  const filesRead = new Map<string, Set<string>>();
  const changed = new Set<string>();
  const alarm = new Alarm();
  let isRunning = true;
  const isRead = (file: string) => [...filesRead.values()].some((files) => files.has(file));
  const watcher = watch([...new Set(batch.map(({ directory }) => resolve(dirname(directory))))], {
    ignoreInitial: true,
    ignored: (path) => isEditorsOwn(path) || [stateDirectory, ".git", "node_modules"].includes(basename(path)),
  });
  watcher.on("error", (error) => session.warn(`cannot watch for changes: ${messageOf(error)}`));
  watcher.on("all", (_change, file) => {
    // A case may write into its own folder, and must not set itself off again.
    if (isRunning && !isRead(file) && !/^\d+-.*\.yaml$/.test(basename(file))) return;
    changed.add(file);
    alarm.ring();
  });
  const noting = (entry: CaseEntry): CaseEntry => ({
    ...entry,
    load: async (namespace, warn) => {
      const plan = await entry.load(namespace, warn);
      const files = (plan.files ?? []).map((file) => resolve(file));
      filesRead.set(entry.directory, new Set(files));
      watcher.add(files.filter((file) => !isInside(file, entry.directory)));
      return plan;
    },
  });
  const isAffected = ({ directory }: CaseEntry, files: string[]) =>
    files.some((file) => isInside(file, directory) || filesRead.get(directory)?.has(file));

  try {
    await new Promise<void>((ready) => watcher.once("ready", ready));
    for (;;) {
      if (batch.length > 0) {
        isRunning = true;
        yield batch.map(noting);
        await sleep(settleMs, session.signal);
        isRunning = false;
        session.log("watching for changes; Ctrl-C ends the run");
      }
      await session.ui.whileIdle(alarm.pause(Infinity, session.signal));
      await sleep(settleMs, session.signal);
      const files = [...changed];
      changed.clear();
      const entries = await find().catch((error) => void session.warn(messageOf(error)));
      batch = entries?.filter((entry) => isAffected(entry, files)) ?? [];
    }
  } finally {
    await watcher.close();
  }
}
