import { expect, onTestFinished } from "vitest";
import { GitHub } from "../../../src/history/github/api.ts";
import { crawl } from "../../../src/history/github/crawl.ts";
import { test } from "../../support/cli.js";
import { storedRuns, surefire } from "../../unit/history/support.js";
import { serveGitHub } from "./github-server.js";

const token = "made-up-token";
const surefireLog = (name) =>
  `2024-01-01T00:00:00.0000000Z [ERROR] Tests run: 1, Failures: 1 <<< FAILURE! -- in ${name}\r\n`;
const reports = (outcomes) => [
  { name: "junit", files: { "out/TEST.xml": surefire(outcomes), "coverage.xml": "<coverage/>" } },
];
const green = (...ids) => ids.map((id) => ({ id, conclusion: "success" }));

async function serve(...args) {
  const server = await serveGitHub(...args);
  onTestFinished(server.close);
  return server;
}

/** Crawls in this process, with the waits noted and not waited. */
async function crawlFrom({ api }, project, options = {}) {
  const [waits, said] = [[], []];
  const github = new GitHub({
    url: api.url,
    token,
    maxWaitMs: 600_000,
    say: (text) => said.push(text),
    wait: async (ms) => waits.push(ms),
  });
  const history = project.path(".seatrial/history.db");
  const crawling = crawl(github, { repository: "acme/shop", history, warn() {}, say() {}, ...options });
  return { ...(await crawling.finally(() => github.close())), waits, said };
}

test("collects reports, logs and changes, and shows the token to the API alone", async ({ project }) => {
  const request = { head: { sha: "sha2" }, base: { sha: "base" } };
  const retried = [
    { name: "unit", conclusion: "failure", log: surefireLog("s.BTest") },
    { name: "unit", conclusion: "success", run_attempt: 2 },
  ];
  const { api, storage } = await serve([
    { id: 8 },
    { id: 7, conclusion: "cancelled" },
    { id: 6, conclusion: "failure", jobs: [{ conclusion: "failure", log: "error: cannot find symbol" }] },
    { id: 5, conclusion: "success", more: { run_attempt: 2 }, jobs: retried },
    { id: 4, conclusion: "success", artifacts: [{ name: "torn", files: { "a.xml": "<testsuite>" } }] },
    {
      id: 3,
      conclusion: "failure",
      artifacts: [{ name: "old", expired: true }],
      jobs: [{ conclusion: "failure", log: surefireLog("s.ATest") }],
    },
    {
      id: 2,
      conclusion: "failure",
      more: { pull_requests: [request] },
      artifacts: reports({ "s.ATest": "passed", "s.BTest": "failed" }),
    },
  ]);
  const { code, output } = await project.run(`history crawl github acme/shop --api-url ${api.url}`, {
    env: { GITHUB_TOKEN: token },
  });
  expect([code, output]).toEqual([
    0,
    expect.stringMatching(/artifact torn of run 4.*not well-formed.*added 4 runs.*left out 1 run/s),
  ]);
  expect(storedRuns(project)).toMatchObject([
    { commit: "sha2", paths: ["base...sha2"], failed: ["s.BTest"], ran: ["s.ATest", "s.BTest"] },
    { commit: "sha3", paths: ["sha3.go", "b.go", "c.go"], failed: ["s.ATest"], ran: undefined },
    { commit: "sha4", failed: [] },
    { commit: "sha5", failed: [], flaky: ["s.BTest"] },
  ]);
  expect(new Set(api.requests.map(({ authorization }) => authorization))).toEqual(new Set([`Bearer ${token}`]));
  expect(storage.requests.map(({ authorization }) => authorization)).toEqual(new Array(5).fill(undefined));
  expect(output + project.read(".seatrial/history.db")).not.toContain(token);
});

test("a link to another host is followed without the token", async ({ project }) => {
  const elsewhere = (path, { url }) =>
    path === "actions/runs" && { headers: { link: `<${url}/page/2>; rel="next"` }, body: {} };
  const server = await serve([], elsewhere);
  await expect(crawlFrom(server, project)).rejects.toThrow("did not answer with JSON");
  expect(server.storage.requests).toEqual([{ path: "/page/2", authorization: undefined }]);
});

test("resumes where a fault stopped it, and reads no run twice", async ({ project }) => {
  let isDown = true;
  const server = await serve(green(4, 3, 2, 1), (path) => isDown && path.includes("runs/2/") && { status: 502 });
  await expect(crawlFrom(server, project)).rejects.toThrow(/status 502; run this again to resume/);
  expect(storedRuns(project)).toHaveLength(2);
  isDown = false;
  server.api.requests.length = 0;
  expect(await crawlFrom(server, project)).toMatchObject({ added: 2, known: 2 });
  expect(server.api.requests.filter(({ path }) => /runs\/[34]|sha[34]/.test(path))).toEqual([]);
  expect(await crawlFrom(server, project)).toMatchObject({ added: 0, known: 4 });
});

test("waits as each kind of rate limit asks", async ({ project }) => {
  const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.ceil(Date.now() / 1000) + 300) };
  const secondary = { status: 403, body: { message: "You have exceeded a secondary rate limit" } };
  const answers = [
    { status: 429, headers: { "retry-after": "7" } },
    { status: 403, headers: spent },
    secondary,
    secondary,
  ];
  const { added, waits } = await crawlFrom(await serve(green(1), () => answers.shift()), project);
  expect(added).toBe(1);
  expect(waits).toEqual([7000, expect.closeTo(300_000, -5), 60_000, 120_000]);
});

test("a spent quota is waited out by GitHub's clock, even where retry-after is shorter", async ({ project }) => {
  const date = "Mon, 01 Jan 2024 00:00:00 GMT";
  const headers = { date, "x-ratelimit-remaining": "0", "x-ratelimit-reset": Date.parse(date) / 1000 + 300 };
  const answers = [
    { status: 403, headers },
    { status: 429, headers: { ...headers, "retry-after": "7" } },
  ];
  const { waits } = await crawlFrom(await serve(green(1), () => answers.shift()), project);
  expect(waits).toEqual([expect.closeTo(300_000, -5), expect.closeTo(300_000, -5)]);
});

test("a rate limit that never ends is not blamed on the token", async ({ project }) => {
  const server = await serve(green(1), () => ({ status: 429, headers: { "retry-after": "1" } }));
  await expect(crawlFrom(server, project)).rejects.toThrow("rate limit does not end");
});

test("says so when GitHub refuses a page that it linked to", async ({ project }) => {
  let pages = 0;
  const refusal = { status: 422, body: { message: "pagination is limited for this resource" } };
  const server = await serve(green(3, 2, 1), (path) => path === "actions/runs" && ++pages > 1 && refusal);
  expect(await crawlFrom(server, project)).toMatchObject({
    added: 2,
    said: [expect.stringContaining("no more than 1 page of repos/acme/shop/actions/runs")],
  });
});

test("reads an artifact that is no archive, and asks again for a link that storage refuses", async ({ project }) => {
  const artifacts = [
    { name: "TEST.xml", unarchived: surefire({ "s.ATest": "failed" }) },
    { name: "page.html", unarchived: "<html>" },
    { name: "old", expired: true },
  ];
  let tries = 0;
  const server = await serve(
    [{ id: 1, conclusion: "failure", artifacts }],
    (path, storage) =>
      path.endsWith("zip") && ++tries === 1 && { status: 302, headers: { location: `${storage.url}/expired` } },
  );
  await crawlFrom(server, project, { warn: expect.unreachable });
  expect(storedRuns(project)).toMatchObject([{ failed: [expect.stringContaining("s.ATest")] }]);
  expect(tries, "the expired artifact is not asked for").toBe(3);
});

test("sends nothing more once an answer says that the quota is spent", async ({ project }) => {
  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.ceil(Date.now() / 1000) + 3000) };
  const server = await serve(green(1), (path) => path.endsWith("artifacts") && { headers, body: { artifacts: [] } });
  await expect(crawlFrom(server, project)).rejects.toThrow(/rate limit lasts for (49|50) min/);
  expect(server.api.requests).toHaveLength(2);
});

test("falls back to the log when an artifact is gone, and keeps to its filters", async ({ project }) => {
  const failed = {
    conclusion: "failure",
    artifacts: reports({}),
    jobs: [{ conclusion: "failure", log: surefireLog("s.ATest") }],
  };
  const runs = [
    { id: 5, ...failed, more: { head_branch: "other" } },
    { id: 4, ...failed, more: { name: "Lint", path: "lint.yml" } },
    { id: 3, ...failed },
    ...green(1),
  ];
  const server = await serve(runs, (path) => path.endsWith("zip") && { status: 410 });
  await crawlFrom(server, project, { branch: "main", workflow: "ci.yml", after: Date.UTC(2024, 0, 2) });
  expect(storedRuns(project)).toMatchObject([{ commit: "sha3", failed: ["s.ATest"] }]);
});

test("says what to do about a refusal, a missing repository and a token in the clear", async ({ project }) => {
  const refusing = await serve([], () => ({ status: 401, body: { message: `Bad credentials ${token}` } }));
  await expect(crawlFrom(refusing, project)).rejects.toThrow(/401 \(Bad credentials \*\*\*\); check that the token/);
  await expect(crawlFrom(await serve([]), project, { repository: "acme/none" })).rejects.toThrow(
    "no repository acme/none",
  );
  expect(() => new GitHub({ url: "http://github.invalid", token })).toThrow("use https");
});
