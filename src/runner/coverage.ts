// Measures coverage from before the controllers start. The result is an event, emitted at the teardown.

import { CoverageMeter } from "../coverage/meter.ts";
import { isCrd, queryFor } from "../data/objects.ts";
import type { Suite } from "../plan/plan.ts";
import { findCrdFolder, readCrds } from "../suites/project-crds.ts";
import type { Connected } from "./connect.ts";
import type { Session } from "./session.ts";

/** `start` follows the set-up, whose own writes are no case's. */
export function measureCoverage(session: Session, { local, clusters }: Connected, suite: Suite) {
  const meter = new CoverageMeter(local !== undefined && !local.isKept);
  session.defer(session.listen(meter.onEvent));
  session.defer(async () => {
    const coverage = await meter.finish();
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
  return { observer: meter, start };
}
