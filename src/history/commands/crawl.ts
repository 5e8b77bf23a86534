import { UserError } from "../../util/errors.ts";
import type { Printer } from "../../util/printer.ts";
import { count } from "../../util/words.ts";
import { defaultHistoryFile } from "../database.ts";
import { GitHub } from "../github/api.ts";
import type { CrawlOptions } from "../github/crawl.ts";
import { crawl } from "../github/crawl.ts";

/** GitHub's quota returns within the hour. */
const defaultMaxWaitMs = 65 * 60_000;

export interface CrawlRequest extends Pick<CrawlOptions, "branch" | "workflow" | "artifacts" | "after" | "maxRuns"> {
  history?: string;
  apiUrl?: string;
  token?: string;
  maxWait?: number;
}

export async function crawlGitHub(repository: string, request: CrawlRequest, printer: Printer): Promise<void> {
  if (!/^[\w-]+\/(?!\.\.?$)[\w.-]+$/.test(repository))
    throw new UserError(`${JSON.stringify(repository)} is not OWNER/REPO`);
  const { say, warn } = printer;
  const { history = defaultHistoryFile } = request;
  const github = new GitHub({
    url: request.apiUrl ?? "https://api.github.com",
    token: request.token,
    maxWaitMs: request.maxWait ?? defaultMaxWaitMs,
    say,
  });
  try {
    const { added, known, unexplained } = await crawl(github, { ...request, repository, history, warn, say });
    const remarks = [
      known > 0 && `${count(known, "run")} had been read before`,
      unexplained > 0 && `left out ${count(unexplained, "run")} that failed with no failed test in a report or log`,
    ];
    printer.print([[`added ${count(added, "run")} to ${history}`, ...remarks].filter(Boolean).join("; ")]);
  } finally {
    await github.close();
  }
}
