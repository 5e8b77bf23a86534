// GitHub Actions: the summary of a job, which lists every failure and gives as many details as fit.
import type { CaseStatus } from "../record/events.ts";
import { displayName, failedSteps, type RunState, statusOf } from "../record/run-state.ts";
import { formatDuration } from "../util/time.ts";
import { shorten } from "../util/words.ts";
import { simulatedNotice } from "./problems.ts";
import { oneLine, printable } from "./text.ts";
import { runFailure, wholeCase } from "./tree.ts";

interface Entry {
  name: string;
  /** What went wrong, in one line. */
  gist: string;
  text?: string;
}

/** The runner drops the whole of a step's summary that is larger. */
export const maxSummaryBytes = 2 ** 20;
const maxDetail = 20_000;
const maxGist = 300;
const lastLineBytes = 100;

/** Inside a block of HTML, which no line end may interrupt, Markdown means nothing. */
const html = (text: string) => printable(text).replace(/[&<>\n]/g, (character) => `&#${character.charCodeAt(0)};`);
const bytesOf = (blocks: string[]) => blocks.reduce((total, block) => total + Buffer.byteLength(block) + 1, 0);
const headOf = ({ name, gist }: Entry) => html(oneLine(`${name}: ${shorten(gist, maxGist)}`));

function entriesOf(run: RunState): Entry[] {
  const own = runFailure(run);
  const ofCases = [...run.withStatus("failed"), ...run.withStatus("flaky")].map((state) => {
    const { failure, flakyFailure = [] } = wholeCase(state, "", run);
    const shown = failure ?? flakyFailure[0];
    const [step] = failedSteps(state);
    const why = (step?.explanation?.cause ?? step?.problems[0]?.cause ?? step?.problems[0]?.message)?.split("\n", 1)[0];
    const gist = `${failure ? "" : "flaky, "}${shown?.message}${why ? `: ${why}` : ""}`;
    return { name: displayName(state), gist, text: shown?.text };
  });
  const ofMonitors = run.monitorResults
    .filter(({ status }) => status === "failed" || status === "flaky")
    .map(({ monitor, name, reason, findings }) => ({
      name: `monitor ${monitor}`,
      gist: name,
      text: [reason ?? [], findings.map(({ message }) => message)].flat().join("\n"),
    }));
  return [...(own ? [{ name: "the run", gist: own.message, text: own.text }] : []), ...ofCases, ...ofMonitors];
}

/** Every name comes before any gist, and every gist before any detail. */
function fitted(entries: Entry[], maxBytes: number): string[] {
  const blocks = entries.map(({ name }) => `<div>${html(oneLine(name))}</div>`);
  let spare = maxBytes - bytesOf(blocks);
  if (spare < 0) {
    while (spare < 0 && blocks.length > 0) spare += bytesOf(blocks.splice(-1));
    return [...blocks, `<div>and ${entries.length - blocks.length} more, which only the log has room for</div>`];
  }
  const withGist = (entry: Entry) => `<div>${headOf(entry)}</div>`;
  const withDetail = (entry: Entry) =>
    `<details><summary>${headOf(entry)}</summary><pre>${html(shorten(entry.text ?? "", maxDetail))}</pre></details>`;
  for (const render of [withGist, withDetail]) {
    for (const [i, entry] of entries.entries()) {
      const block = render(entry);
      const added = bytesOf([block]) - bytesOf(blocks.slice(i, i + 1));
      if (added > spare) continue;
      spare -= added;
      blocks[i] = block;
    }
  }
  return blocks;
}

export function jobSummary(run: RunState, maxBytes: number): string {
  const statuses = [...run.cases.values()].map(statusOf);
  const counts = [...new Set<CaseStatus>(["passed", "failed", ...statuses])].map(
    (status) => `${statuses.filter((one) => one === status).length} ${status}`,
  );
  const head = [
    `### seatrial${run.shard ? `, shard ${run.shard.index} of ${run.shard.of}` : ""}: ${run.status ?? "unfinished"}\n`,
    `${counts.join(", ")} in ${formatDuration(run.now - run.startedAt)}${run.isSimulated ? `; ${simulatedNotice}` : ""}\n`,
  ];
  const room = maxBytes - bytesOf(head) - lastLineBytes;
  return room < 0 ? "" : [...head, ...fitted(entriesOf(run), room), "\n"].join("\n");
}
