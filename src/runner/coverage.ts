// Measures coverage from before the controllers start. The result is an event, emitted at the teardown.

import { CoverageMeter } from "../coverage/meter.ts";
import { ProcessCoverage } from "../coverage/processes.ts";
import { isCrd, queryFor } from "../data/objects.ts";
import type { Suite } from "../plan/plan.ts";
import { privateDirectory } from "../process/reaper.ts";
import { findCrdFolder, readCrds } from "../suites/project-crds.ts";
import type { Connected } from "./connect.ts";
import type { Session } from "./session.ts";

export type Measuring = Awaited<ReturnType<typeof measureCoverage>>;

/** `start` follows the set-up, whose own writes are no case's. */
export async function measureCoverage(session: Session, { local, clusters }: Connected, suite: Suite) {
  const meter = new CoverageMeter(local !== undefined && !local.isKept);
  const processes = new ProcessCoverage(privateDirectory("cover"));
  const perCase = session.config.schedule.coversEachCase
    ? new (await import("./case-coverage.ts")).CaseCoverageRecorder(session, suite, processes)
    : undefined;
  session.defer(session.listen(meter.onEvent));
  session.defer(async () => {
    const ofCases = perCase?.finish() ?? [];
    processes.take();
    const measured = await meter.finish();
    const coverage = { ...measured, go: processes.total, gaps: [...measured.gaps, ...processes.gaps(), ...ofCases] };
    if (session.state.cases.size > 0 || session.state.shard) session.emit({ type: "coverage", ...coverage });
  });
  const start = async () => {
    if (session.config.cluster.type === "none") return;
    const installed = suite.setup.flatMap((one) =>
      one.type === "apply" && isCrd(queryFor(one.object)) ? [one.object] : [],
    );
    const hasCrdDir = session.config.sources.some((source) => source.type === "kuttl" && source.fields.crdDir);
    const folder = hasCrdDir ? undefined : findCrdFolder(".");
    await meter.start([...installed, ...(folder ? await readCrds(folder, session.warn) : [])], clusters.own.client);
  };
  return { observer: meter, processes, perCase, start };
}
