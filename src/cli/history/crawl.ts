import { defaultHistoryFile } from "../../history/database.ts";
import { GitHub } from "../../history/github/api.ts";
import { crawl } from "../../history/github/crawl.ts";
import { UserError } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import { print, say, warn } from "./output.ts";
import type { CrawlFlags } from "./register.ts";

/** GitHub's quota returns within the hour. */
const usualLongestWaitMs = 65 * 60_000;

export async function crawlGitHub(repository: string, flags: CrawlFlags): Promise<number> {
  if (!/^[\w-]+\/(?!\.\.?$)[\w.-]+$/.test(repository))
    throw new UserError(`${JSON.stringify(repository)} is not OWNER/REPO`);
  const { env } = process;
  const { history = defaultHistoryFile } = flags;
  const github = new GitHub({
    url: flags.apiUrl ?? (env.GITHUB_API_URL || "https://api.github.com"),
    token: (env.GITHUB_TOKEN || env.GH_TOKEN)?.trim(),
    maxWaitMs: flags.maxWait ?? usualLongestWaitMs,
    say,
  });
  try {
    const { added, known, unexplained } = await crawl(github, { ...flags, repository, history, warn, say });
    const remarks = [
      known > 0 && `${count(known, "run")} had been read before`,
      unexplained > 0 && `left out ${count(unexplained, "run")} that failed with no failed test in a report or log`,
    ];
    print([[`added ${count(added, "run")} to ${history}`, ...remarks].filter(Boolean).join("; ")]);
    return 0;
  } finally {
    await github.close();
  }
}
