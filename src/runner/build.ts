// When the controllers are built: beside the cluster's start, or after set-up commands that the build may need.

import { isDeepStrictEqual } from "node:util";
import { Failure } from "../data/problem.ts";
import type { SuiteRun } from "../engine/suite.ts";
import type { Controller } from "../plan/controllers.ts";
import type { Suite } from "../plan/plan.ts";
import { UserError } from "../util/errors.ts";
import { sharedController, withTimeout } from "../util/time.ts";
import type { Connected } from "./connect.ts";
import { loadRun, readWebhooks } from "./load.ts";
import { inPhase } from "./phase.ts";
import type { Session } from "./session.ts";
import { runSetUp } from "./suite.ts";

async function build(session: Session, controllers: Controller[], signal: AbortSignal): Promise<void> {
  const { buildControllers } = await import("../operator/build.ts");
  await inPhase(session, "building the controllers", () => buildControllers(controllers, { signal, log: session.log }));
}

/** The failure of either ends the other, and both have ended when this does. */
export async function buildWhile(session: Session, controllers: Controller[], other: Promise<unknown>): Promise<void> {
  const stopping = sharedController();
  const settled = other.catch((error) => stopping.abort(error));
  try {
    await withTimeout(Infinity, session.signal, (signal) => {
      signal.addEventListener("abort", () => stopping.abort(signal.reason));
      return build(session, controllers, stopping.signal);
    });
  } catch (error) {
    if (error instanceof Failure || error instanceof UserError) session.stop(error);
    throw error;
  } finally {
    await settled;
  }
}

/** A build may generate manifests, so those that have changed are applied again. */
export async function buildAfterSetUp(
  session: Session,
  cluster: Connected,
  engine: SuiteRun,
  { suite, controllers }: { suite: Suite; controllers: Controller[] },
): Promise<void> {
  const { config, signal, ui, secrets } = session;
  await build(session, controllers, signal);
  const quiet = { warn() {}, signal, offline: config.offline };
  await readWebhooks(controllers, quiet);
  const { setup } = (await loadRun(config, { ...quiet, ui, secrets })).suite;
  const applied = suite.setup.flatMap((one) => (one.type === "apply" ? one.object : []));
  const changed = setup.filter(
    (one) => one.type === "apply" && !applied.some((object) => isDeepStrictEqual(object, one.object)),
  );
  await runSetUp(session, cluster, engine, changed);
}
