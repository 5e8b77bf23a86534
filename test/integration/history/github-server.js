// The part of GitHub's REST API that the crawler uses, as GitHub documents it, and a second host for downloads.
import { once } from "node:events";
import { createServer } from "node:http";
import { strToU8, zipSync } from "fflate";

async function listen(handle) {
  const requests = [];
  const server = createServer((request, response) => {
    const url = new URL(request.url, `http://${request.headers.host}`);
    requests.push({ path: url.pathname + url.search, authorization: request.headers.authorization });
    const { status = 200, headers, body = "" } = handle(url) ?? { status: 404, body: { message: "Not Found" } };
    response
      .writeHead(status, headers)
      .end(typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}

/** Runs are newest first. `interpose` may answer a request in the API's place. */
export async function serveGitHub(runs, interpose = () => undefined) {
  const artifacts = runs.flatMap((run) =>
    (run.artifacts ?? []).map((one, i) => ({ ...one, id: run.id * 10 + i, run })),
  );
  const jobs = runs.flatMap((run) =>
    (run.jobs ?? []).map((one, i) => ({ run_attempt: 1, ...one, id: run.id * 10 + i, run })),
  );
  const storage = await listen(({ pathname }) => {
    const [, sort, id] = pathname.split("/");
    if (sort === "jobs") return { body: jobs.find((job) => job.id === Number(id)).log };
    if (sort === "expired") return { status: 403, body: "<Error><Code>AuthenticationFailed</Code></Error>" };
    const { files = {}, unarchived } = artifacts.find((artifact) => artifact.id === Number(id)) ?? {};
    if (unarchived) return { body: unarchived };
    return { body: zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)]))) };
  });
  const api = await listen((url) => {
    const paged = (key, items) => {
      const page = Number(url.searchParams.get("page") ?? 1);
      const next = new URL(url);
      next.searchParams.set("page", page + 1);
      const headers = items.length > 2 * page ? { link: `<${url}>; rel="first", <${next}>; rel="next"` } : {};
      return { headers, body: { total_count: items.length, [key]: items.slice(2 * page - 2, 2 * page) } };
    };
    const of = (items, id) => items.filter(({ run }) => run.id === Number(id)).map(({ run: _, ...item }) => item);
    const files = (...names) =>
      paged(
        "files",
        names.map((filename) => ({ filename, additions: 3, deletions: 1 })),
      );
    const described = ({ id, conclusion, more }) => ({
      id,
      name: "CI",
      path: ".github/workflows/ci.yml",
      head_branch: "main",
      head_sha: `sha${id}`,
      status: conclusion ? "completed" : "in_progress",
      conclusion: conclusion ?? null,
      run_attempt: 1,
      created_at: new Date(Date.UTC(2024, 0, id)).toISOString(),
      pull_requests: [],
      ...more,
    });
    const routes = [
      [/^actions\/runs$/, () => paged("workflow_runs", runs.map(described))],
      [/^actions\/runs\/(\d+)\/artifacts$/, (id) => paged("artifacts", of(artifacts, id))],
      [/^actions\/runs\/(\d+)\/jobs$/, (id) => url.searchParams.get("filter") === "all" && paged("jobs", of(jobs, id))],
      [
        /^actions\/(\w+\/\d+)\/(?:zip|logs)$/,
        (item) => ({ status: 302, headers: { location: `${storage.url}/${item}?sig=x` } }),
      ],
      [/^commits\/(\w+)$/, (sha) => files(`${sha}.go`, "b.go", "c.go")],
      [/^compare\/(.+)$/, (range) => files(range)],
    ];
    const path = url.pathname.replace("/repos/acme/shop/", "");
    const [pattern, answer] = routes.find(([one]) => one.test(path)) ?? [];
    return interpose(path, storage) || answer?.(pattern.exec(path)[1]) || undefined;
  });
  return { api, storage, close: () => [api.close(), storage.close()] };
}
