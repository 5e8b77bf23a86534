// What the pods of `manifest job` and `manifest sonobuoy` run: unpack the suite, test, and hand in the results.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unpackBundle } from "../../distribute/bundle.ts";
import { type Attempt, postAttempt, postRecord } from "../../distribute/job/records.ts";
import { isBundlePart, podVariables } from "../../distribute/pod.ts";
import { progressOf, Updates } from "../../distribute/progress.ts";
import { Client } from "../../kube/client.ts";
import { Connection } from "../../kube/connection/connection.ts";
import { loadAccess } from "../../kube/connection/kubeconfig.ts";
import { eventsFile } from "../../record/write.ts";
import { messageOf, reasonOf, UserError } from "../../util/errors.ts";
import { followLineup } from "../choose-cases.ts";
import { exitCodes, printError } from "../exit.ts";
import { runProgram } from "../program.ts";
import { onSession, type Session } from "../session.ts";
import { isUnderSonobuoy } from "./register.ts";
import { asSonobuoyPlugin } from "./sonobuoy.ts";

/** The Job retries any exit status but those of a verdict. */
const retryCode = 75;
const progressPaceMs = 1000;

function variable(key: keyof typeof podVariables, fallback?: string): string {
  const value = process.env[podVariables[key]] ?? fallback;
  if (value === undefined)
    throw new UserError(`this command is for the pods of \`manifest\`, which set ${podVariables[key]}`);
  return value;
}

export async function inPod(words: string[]): Promise<number> {
  onSession(({ secrets }) => {
    for (const value of credentials()) secrets.add(value);
  });
  if (process.env[podVariables.job]) return asShard(words);
  const outcome = await runSuite(words).catch((error: unknown) => ({ error }));
  // Unless `test` got as far as answering to Sonobuoy, nothing has.
  const fail = () => {
    if (typeof outcome !== "number") throw outcome.error;
    throw new UserError("seatrial refused its arguments; see the log of the plugin's pod");
  };
  if (isUnderSonobuoy(process.env)) return asSonobuoyPlugin({}, fail);
  return typeof outcome === "number" ? outcome : fail();
}

/** The record leaves the pod, and a command may have printed these. */
function credentials(): string[] {
  const values = variable("masked", "")
    .split(",")
    .flatMap((name) => process.env[name]?.split("\n") ?? []);
  try {
    const { tokenFile } = loadAccess().user;
    return tokenFile ? [...values, readFileSync(tokenFile, "utf8").trim()] : values;
  } catch {
    // The run itself will say that it has no cluster.
    return values;
  }
}

async function runSuite(words: string[]): Promise<number> {
  const [bundle, work] = [variable("bundle"), variable("work")];
  const parts = readdirSync(bundle)
    .filter(isBundlePart)
    .sort()
    .map((name) => {
      const bytes = readFileSync(join(bundle, name));
      return name.endsWith(".base64") ? Buffer.from(bytes.toString(), "base64") : bytes;
    });
  const { directory, lineup } = unpackBundle(Buffer.concat(parts), join(work, "suite"));
  if (lineup) followLineup(lineup);
  try {
    process.chdir(variable("directory", directory));
  } catch (error) {
    throw new UserError(`cannot enter ${variable("directory", directory)} in the image: ${reasonOf(error)}`);
  }
  const secretWords: string[] = JSON.parse(variable("secretWords", "[]"));
  delete process.env[podVariables.secretWords];
  // The folder in an image may be read-only.
  const isInImage = process.env[podVariables.directory] !== undefined;
  const artifacts = isUnderSonobuoy(process.env) ? [] : ["--artifacts-dir", work];
  const output = ["--record", join(work, "record"), ...(isInImage ? ["--no-history", ...artifacts] : [])];
  return runProgram(["test", ...secretWords, ...words, ...output]);
}

async function asShard(words: string[]): Promise<number> {
  let hasHandedIn = false;
  // Node itself exits with 1 when it crashes.
  process.on("exit", (code) => {
    if (code === exitCodes.failed && !hasHandedIn) process.exitCode = retryCode;
  });
  const job = { name: variable("job"), namespace: variable("namespace"), uid: variable("jobUid") };
  const attempt: Attempt = { pod: variable("name"), shard: Number(process.env.JOB_COMPLETION_INDEX) + 1 };
  const client = new Client(new Connection(loadAccess()));
  let session: Session | undefined;
  const post = () => {
    const progress = session?.state.shard && progressOf(session.state);
    return postAttempt(client, job, { ...attempt, run: session?.id, progress });
  };
  const updates = new Updates(post, progressPaceMs);
  onSession((started) => {
    session = started;
    started.listen(({ type }) => ["run-started", "cases-found", "case-finished"].includes(type) && updates.changed());
  });
  const code = await runSuite([...words, "--shard", `${attempt.shard}/${variable("shards")}`]);
  await updates.close();
  if (!session) return code;
  try {
    attempt.record = await postRecord(client, job, attempt.pod, join(session.recordDirectory, eventsFile));
    attempt.hasVerdict = ["passed", "failed"].includes(session.state.status ?? "");
    await post();
    hasHandedIn = true;
    return code;
  } catch (error) {
    printError(new UserError(`shard ${attempt.shard} cannot hand in its record: ${messageOf(error)}`));
    return retryCode;
  }
}
