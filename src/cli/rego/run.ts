import { join } from "node:path";
import { Program } from "../../checks/rego/program.ts";
import type { SuiteResult } from "../../engine/suite.ts";
import type { Settings } from "../../formats/rego/execution.ts";
import { Fixtures } from "../../formats/rego/fixtures.ts";
import { parseParams } from "../../formats/rego/params.ts";
import { readPolicies } from "../../formats/rego/policies.ts";
import { toSuite } from "../../formats/rego/suite.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { sensitiveName } from "../../record/secret-forms.ts";
import { formats, StepOutput } from "../../report/documents/output.ts";
import { UserError } from "../../util/errors.ts";
import type { Argument } from "../arguments.ts";
import { choiceFrom } from "../cluster-choice.ts";
import { withCluster } from "../connect.ts";
import { exitCodes, printError } from "../exit.ts";
import { rememberRun } from "../history/hooks.ts";
import { withMonitors } from "../monitors/around.ts";
import { checkMonitors } from "../monitors/settings.ts";
import { reportOptions } from "../report-options.ts";
import { rerunCommand } from "../rerun.ts";
import { EarlyWarnings, Session } from "../session.ts";
import { withStartedCluster } from "../start-cluster.ts";
import { findOpa } from "./opa.ts";
import type { RunDocumentsFlags } from "./register.ts";

// integration-tester's: this for no files or a bad format, and 1 for all else that goes wrong.
const usageCode = 65;

export async function runDocuments(files: string[], flags: RunDocumentsFlags, given: Argument[]): Promise<number> {
  const format = formats.find((known) => known === (flags.format ?? "tree"));
  if (files.length === 0 || !format) {
    const wrongFormat = `there is no format "${flags.format}"; the formats are ${formats.join(", ")}`;
    printError(new UserError(format ? "no test files; name the documents to run" : wrongFormat));
    return usageCode;
  }
  const output = format === "summary" || (format === "tree" && flags.quiet) ? undefined : new StepOutput(format);
  let session: Session;
  try {
    const early = new EarlyWarnings();
    const screenFlags = output ? { ...flags, quiet: true, verbose: false } : flags;
    session = new Session("", screenFlags, reportOptions(flags, early.warn), early, output?.aside);
  } catch (error) {
    printError(error);
    return exitCodes.failed;
  }
  output?.follow(session);
  session.limitTo(flags.maxTime);
  const work = () => runAll(files, flags, given, session);
  // The progress lines are drawn over and over, which would erase the steps between them.
  const code = await session.run(() => (output ? session.whileStill(work()) : work()));
  await rememberRun(session.state, flags, (message) => session.tell(`warning: ${message}`));
  return code === exitCodes.couldNotRun ? exitCodes.failed : code;
}

async function runAll(files: string[], flags: RunDocumentsFlags, given: Argument[], session: Session) {
  await checkMonitors(flags);
  const suite = toSuite(files, await settingsFrom(flags, session), flags.parallel ?? 1);
  return withStartedCluster(choiceFrom(flags), flags, session, (local) =>
    withCluster(session, { flags: { ...flags, watch: false }, local }, (cluster): Promise<SuiteResult> => {
      const isOwnCluster = local !== undefined && !local.isKept;
      const monitored = { session, cluster, flags, config: undefined, isOwnCluster, homeNamespace: "default" };
      return cluster.run(suite, {
        rerunCommand: (entry) => rerun(entry, given),
        retries: flags.retries,
        repeat: flags.repeat,
        failFast: flags.failFast,
        aroundCases: (runCases) => withMonitors(monitored, runCases),
      });
    }),
  );
}

async function settingsFrom(flags: RunDocumentsFlags, session: Session): Promise<Settings> {
  const {
    param = [],
    watch = [],
    trace = [],
    checkTimeout: checkTimeoutMs = 30_000,
    offline,
    preserve,
    dryRun,
  } = flags;
  const { warn, signal } = session;
  for (const pair of param.filter(isSensitive)) session.secrets.add(pair.slice(pair.indexOf("=") + 1));
  for (const what of trace.filter((one) => one !== "rego")) warn(`--trace ${what} is ignored; it can only trace rego`);
  const params = parseParams(param);
  if ("run-id" in params) throw new UserError("each document gets its own run-id; give the --param another key");
  const fixtures = new Fixtures(flags.fixtures ?? [], warn);
  const policies = readPolicies(flags.policies ?? []);
  const opa = await findOpa({ offline, signal, onProgress: session.tell });
  // By themselves first, so that a mistake in one is told once, and before any cluster is started.
  if (policies.length > 0) await Program.vet({ opa, policies, checks: [] }, signal);
  return { opa, fixtures, policies, params, watch, checkTimeoutMs, preserve, dryRun, trace: trace.includes("rego") };
}

const isSensitive = (pair: string) => sensitiveName.test(pair.split("=", 1)[0] ?? "");

function rerun({ group, name }: CaseEntry, given: Argument[]): string {
  // Here --watch names resources, and stays. For `test` it is a mode, which a rerun drops.
  const own = ({ option }: Argument) => option?.long === "--watch" || option?.long === "--param";
  const kept = given.filter(own).flatMap(({ words: [flag = "", value = ""] }) => {
    return [flag, flag === "--param" && isSensitive(value) ? value.replace(/=.*/s, "=***") : value];
  });
  const others = given.filter((argument) => !own(argument));
  return rerunCommand("run", others, [join(group, name)], kept);
}
