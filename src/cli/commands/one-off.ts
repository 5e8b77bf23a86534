import { loadOneOff } from "../../formats/kuttl/one-off.ts";
import type { Argument } from "../arguments.ts";
import { withCluster } from "../connect.ts";
import { exitCodes } from "../exit.ts";
import type { OneOffFlags } from "../flags.ts";
import { reportOptions } from "../report-options.ts";
import { rerunCommand } from "../rerun.ts";
import { EarlyWarnings, Session } from "../session.ts";

// kuttl's words, which scripts look for.
const success = { assert: "assert is valid", errors: "error assert is valid" };

export async function oneOff(
  role: "assert" | "errors",
  locations: string[],
  flags: OneOffFlags,
  given: Argument[],
): Promise<number> {
  const early = new EarlyWarnings();
  const session = new Session("", flags, reportOptions(flags, early.warn), early);
  const code = await session.run(async () => {
    const { namespace, timeout } = flags;
    const suite = await loadOneOff({ role, locations, namespace, timeout }, session);
    return withCluster(session, { flags }, ({ run }) =>
      run(suite, { rerunCommand: () => rerunCommand(role, given, locations) }),
    );
  });
  if (code === exitCodes.passed) console.log(success[role]);
  return code === exitCodes.failed ? exitCodes.oneOffFailed : code;
}
