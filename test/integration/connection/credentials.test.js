import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Client } from "../../../src/kube/client.ts";
import { retry } from "../../../src/kube/retry.ts";
import { TimeoutError, withTimeout } from "../../../src/util/time.ts";
import {
  authority,
  base64,
  execVersion,
  failureOf,
  folderWith,
  get,
  plugin,
  printCredential,
  serve,
} from "../../unit/connection/support.js";

const echo = (request, response) => response.end(request.headers.authorization ?? "nobody");
const admitting = (token) => (request, response) =>
  response.writeHead(request.headers.authorization === `Bearer ${token}` ? 200 : 401).end("answer");
const seenBy = async (connection) => (await connection.request(get())).body;

function skipAhead(ms) {
  const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + ms);
  onTestFinished(() => now.mockRestore());
}

test.each([
  [{}, "nobody"],
  [{ token: "abc\n" }, "Bearer abc"],
  [{ username: "zoë", password: "p:w" }, `Basic ${base64("zoë:p:w")}`],
  [{ "auth-provider": { name: "oidc", config: { "id-token": "id" } } }, "Bearer id"],
  [{ token: "own", exec: { apiVersion: execVersion, command: "never-run" } }, "Bearer own"],
])("the user %j is sent as %s", async (user, header) => {
  expect(await seenBy((await serve("h2", echo)).connect({ user }))).toBe(header);
});

test("a user's credentials stay off plain HTTP; a login in the URL is sent", async () => {
  const server = await serve("http", echo);
  expect(await seenBy(server.connect({ user: { token: "abc" } }))).toBe("nobody");
  const cluster = { server: `http://me:p%40w@127.0.0.1:${server.port}` };
  expect(await seenBy(server.connect({ cluster }))).toBe(`Basic ${base64("me:p@w")}`);
});

test.each(["h2", "https"])("impersonation over %s is one UTF-8 header for each value", async (protocol) => {
  const server = await serve(protocol);
  const user = { as: "zoë", "as-uid": "7", "as-groups": ["a,b", "c"], "as-user-extra": { "x.io/50%": ["1", "2"] } };
  await server.connect({ user }).request({ method: "POST", path: "/", body: "{}" });
  const raw = server.requests[0].rawHeaders;
  const lines = raw.flatMap((name, i) =>
    name.startsWith("impersonate-") ? `${name}: ${Buffer.from(raw[i + 1], "latin1")}` : [],
  );
  expect(lines).toEqual([
    "impersonate-user: zoë",
    "impersonate-uid: 7",
    "impersonate-group: a,b",
    "impersonate-group: c",
    "impersonate-extra-x.io%2f50%25: 1",
    "impersonate-extra-x.io%2f50%25: 2",
  ]);
});

test.each([{ token: "hunter2\nx: y" }, { as: "hunter2\r\nx: y" }])("%j cannot add a header", async (user) => {
  const server = await serve("https");
  const error = await failureOf(server.connect({ user }).request(get()));
  expect(error).toMatchObject({ message: expect.stringContaining("holds a line break"), permanent: true });
  expect(inspect(error)).not.toContain("hunter2");
  expect(server.requests).toHaveLength(0);
});

test("a fixed token that is turned down is not sent again", async () => {
  const server = await serve("h2", admitting("right"));
  expect(await server.connect({ user: { token: "wrong" } }).request(get())).toMatchObject({
    status: 401,
    body: "answer",
  });
  expect(server.requests).toHaveLength(1);
});

describe("a token file", () => {
  const tokenFileWith = (token) => join(folderWith({ token }), "token");

  test("wins over token, is read again each minute, and may vanish meanwhile", async () => {
    const tokenFile = tokenFileWith("one\r\n");
    const connection = (await serve("h2", echo)).connect({ user: { token: "fixed", tokenFile } });
    expect(await seenBy(connection)).toBe("Bearer one");
    writeFileSync(tokenFile, "two");
    expect(await seenBy(connection)).toBe("Bearer one");
    skipAhead(61_000);
    expect(await seenBy(connection)).toBe("Bearer two");
    rmSync(tokenFile);
    skipAhead(61_000);
    expect(await seenBy(connection)).toBe("Bearer two");
  });

  test("is read again on 401", async () => {
    const tokenFile = tokenFileWith("old");
    const connection = (await serve("h2", admitting("new"))).connect({ user: { tokenFile } });
    expect((await connection.request(get())).status).toBe(401);
    writeFileSync(tokenFile, "new");
    expect((await connection.request(get())).status).toBe(200);
  });

  test("that is empty is an error, not an anonymous request", async () => {
    const connection = (await serve("h2")).connect({ user: { tokenFile: tokenFileWith("\n") } });
    await expect(connection.request(get())).rejects.toThrow(/cannot read a token from .*: it is empty/);
  });
});

describe("an exec plugin", () => {
  const numbered = printCredential({ token: "t$N" });

  test.each([execVersion, `${execVersion}beta1`])(
    "of %s gets its arguments, variables and cluster",
    async (apiVersion) => {
      const server = await serve("h2", echo);
      const fields = { apiVersion, args: ["a b"], env: [{ name: "V", value: "v" }], provideClusterInfo: true };
      const { user, runs } = plugin(`echo noise >&2\n${printCredential({ token: "$1-$V" }, apiVersion)}`, fields);
      const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "x" } }];
      expect(await seenBy(server.connect({ user, cluster: { extensions } }))).toBe("Bearer a b-v");
      const spec = { interactive: false, cluster: { ...server.cluster, config: { audience: "x" } } };
      expect(runs()).toEqual([{ kind: "ExecCredential", apiVersion, spec }]);
    },
  );

  test("runs once for many requests, and once more when they all get 401", async () => {
    const { user, runs } = plugin(numbered);
    const connection = (await serve("h2", admitting("t2"))).connect({ user });
    const replies = await Promise.all(Array.from({ length: 20 }, () => connection.request(get())));
    expect(replies.map(({ status }) => status)).toEqual(Array(20).fill(200));
    expect(runs().map(({ spec }) => spec)).toEqual([{ interactive: false }, { interactive: false }]);
  });

  test("runs again if its token expires while a server is starting", async () => {
    const statuses = [502, 403, 401, 500, 200, 200];
    const server = await serve("h2", (request, response) => {
      response.writeHead(statuses.shift()).end(request.url.endsWith("/readyz") ? "" : "answer");
    });
    const { user, runs } = plugin(numbered);
    const connection = server.connect({ user });
    await connection.request(get());
    expect(await connection.request(get())).toMatchObject({ status: 200, body: "answer" });
    expect(runs()).toHaveLength(2);
  });

  test("gets one second chance", async () => {
    const server = await serve("h2", admitting("never"));
    expect((await server.connect({ user: plugin(numbered).user }).request(get())).status).toBe(401);
    expect(server.requests).toHaveLength(2);
  });

  test("runs again on expiry, and a failure then may pass", async () => {
    const expirationTimestamp = new Date(Date.now() + 3600_000).toISOString();
    const { user } = plugin(`[ $N = 2 ] && exit 1\n${printCredential({ token: "t$N", expirationTimestamp })}`);
    const connection = (await serve("h2", echo)).connect({ user });
    expect([await seenBy(connection), await seenBy(connection)]).toEqual(["Bearer t1", "Bearer t1"]);
    skipAhead(3600_000);
    expect(await failureOf(seenBy(connection))).toMatchObject({ sent: false, permanent: false });
    expect(await seenBy(connection)).toBe("Bearer t3");
  });

  test.each(["h2", "https"])("changes certificate over %s without breaking open streams", async (protocol) => {
    const issue = async (name) => {
      const { certificate, key } = await authority.issueClient(name, []);
      return printCredential({ clientCertificateData: certificate, clientKeyData: key });
    };
    const { user } = plugin(`if [ $N = 1 ]; then\n${await issue("old")}\nelse\n${await issue("new")}\nfi`);
    let watch;
    const handle = (request, response, n) => {
      const name = request.socket.getPeerCertificate().subject.CN;
      if (n > 1) return response.writeHead(name === "new" ? 200 : 401).end(name);
      watch = response;
      return response.write(name);
    };
    const server = await serve(protocol, handle, { requestCert: true });
    const connection = server.connect({ user });
    const { body } = await connection.stream(get());
    expect(await seenBy(connection)).toBe("new");
    watch.end(" to the end");
    expect(await text(body)).toBe("old to the end");
    await expect.poll(() => server.sockets.filter((socket) => !socket.destroyed)).toHaveLength(1);
  });

  test.each([
    ["echo hunter2; printf '\\033[31mlog in first\\a' >&2; exit 3", /exited with status 3:\nlog in first$/],
    ["echo '{hunter2'", /something other than JSON/],
    [`echo '{"kind":"hunter2"}'`, /other than an ExecCredential/],
    [printCredential({ token: "hunter2" }, "other/v1"), /another apiVersion/],
    [printCredential({}), /neither a token nor/],
    [printCredential({ clientKeyData: "hunter2" }), /but not both/],
    [printCredential({ clientKeyData: "hunter2", clientCertificateData: "hunter2" }), /cannot be used/],
    [printCredential({ token: "hunter2", expirationTimestamp: "hunter2" }), /not a time/],
    ["yes hunter2 | head -c 1100000", /more than 1 MiB/],
  ])("fails without showing its output: %#", async (script, message) => {
    const error = await failureOf((await serve("h2")).connect({ user: plugin(script).user }).request(get()));
    expect(error).toMatchObject({ message: expect.stringMatching(message), sent: false, permanent: true });
    expect(inspect(error)).not.toContain("hunter2");
  });

  test("that is missing shows its install hint, and one that needs a terminal says so", async () => {
    const server = await serve("h2");
    const missing = plugin("", { command: "no-such-plugin", installHint: "Install it first." });
    await expect(seenBy(server.connect({ user: missing.user }))).rejects.toThrow(
      /no-such-plugin: no such program\nInstall it first.$/,
    );
    const interactive = plugin(numbered, { interactiveMode: "Always" });
    await expect(seenBy(server.connect({ user: interactive.user }))).rejects.toThrow("needs a terminal");
  });

  test("that waits for the user is heard, outlasts an abort, and ends with the connection", async () => {
    const { user, folder } = plugin("echo $$ > pid; echo 'enter code 42' >&2; sleep 60");
    const warnings = [];
    const connection = (await serve("h2")).connect({ user, onWarning: (message) => warnings.push(message) });
    const controller = new AbortController();
    const [aborted, closed] = [controller.signal, undefined].map((signal) =>
      failureOf(connection.request({ ...get(), signal })),
    );
    controller.abort("enough");
    expect(await aborted).toBe("enough");
    await expect.poll(() => warnings).toEqual([expect.stringMatching(/says: enter code 42$/)]);
    const pid = Number(readFileSync(join(folder, "pid"), "utf8"));
    expect(process.kill(pid, 0)).toBe(true);
    connection.close();
    expect((await closed).message).toMatch(/was closed$/);
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow("ESRCH"), 20_000);
  });

  test("is shared by all connections that use it, and each learns the token before using it", async () => {
    const { user, runs } = plugin(numbered);
    const servers = [await serve("h2", echo), await serve("h2", admitting("t2"))];
    const learned = [[], []];
    const [first, second] = servers.map((server, i) =>
      server.connect({ user: { ...user, as: `user-${i}` }, onCredential: (value) => learned[i].push(value) }),
    );
    expect(await Promise.all([seenBy(first), seenBy(second)])).toEqual(["Bearer t1", "answer"]);
    expect(await seenBy(first)).toBe("Bearer t2");
    for (const connection of [first, second]) connection.close();
    expect(await seenBy(servers[0].connect({ user }))).toBe("Bearer t2");
    expect([runs().length, ...learned]).toEqual([2, ["t1", "t2"], ["t1", "t2"]]);
    expect(servers.map(({ requests }) => requests[0].headers["impersonate-user"])).toEqual(["user-0", "user-1"]);
  });

  test.each([
    ["other arguments", { args: ["other"] }],
    ["another cluster's address", {}],
  ])("is not shared when it is given %s", async (_, fields) => {
    const { user } = plugin(numbered, { provideClusterInfo: !fields.args });
    expect(await seenBy((await serve("h2", echo)).connect({ user }))).toBe("Bearer t1");
    const other = (await serve("h2", echo)).connect({ user: { exec: { ...user.exec, ...fields } } });
    expect(await seenBy(other)).toBe("Bearer t2");
  });

  test("prompts once, and goes on for one connection when another closes", async () => {
    const { user, folder } = plugin(`echo 'enter code 42' >&2; until [ -f done ]; do sleep 0.05; done\n${numbered}`);
    const onWarning = vi.fn();
    const server = await serve("h2", echo);
    const [first, second] = [1, 2].map(() => server.connect({ user, onWarning }));
    const [closed, reply] = [failureOf(seenBy(first)), seenBy(second)];
    await expect.poll(() => onWarning).toHaveBeenCalled();
    first.close();
    writeFileSync(join(folder, "done"), "");
    expect([(await closed).permanent, await reply, onWarning.mock.calls.length]).toEqual([true, "Bearer t1", 1]);
  });

  describe("that is slower than a request's timeout", () => {
    const slow = `sleep 2\n${numbered}`;
    const resources = JSON.stringify({ resources: [{ kind: "Pod", name: "pods" }] });

    test.each(["t1", "t2"])("fails no request, nor discovery, where the server wants %s", async (token) => {
      const server = await serve("h2", ({ headers }, response) =>
        response.writeHead(headers.authorization === `Bearer ${token}` ? 200 : 401).end(resources),
      );
      const client = new Client(server.connect({ user: plugin(slow).user }));
      const nested = (attempt) => withTimeout(1500, undefined, (outer) => retry(1500, outer, attempt));
      const find = (signal) => client.discovery.find({ apiVersion: "v1", kind: "Pod" }, signal);
      const answers = await Promise.all([find, find, (signal) => client.send("GET", "/", { signal })].map(nested));
      expect(answers).toMatchObject([{ plural: "pods" }, { plural: "pods" }, JSON.parse(resources)]);
    });

    test("leaves the timeout in force for the server", async () => {
      const server = await serve("h2", () => {});
      const connection = server.connect({ user: plugin(slow).user });
      const request = withTimeout(1500, undefined, (signal) => connection.request({ ...get(), signal }));
      await expect(request).rejects.toBeInstanceOf(TimeoutError);
      expect(server.requests).toHaveLength(1);
    });

    test("is waited for only within the timeout once it has failed", async () => {
      const connection = (await serve("h2")).connect({ user: plugin("[ $N = 1 ] && exit 1; sleep 60").user });
      await expect(seenBy(connection)).rejects.toThrow("exited with status 1");
      const request = withTimeout(100, undefined, (signal) => connection.request({ ...get(), signal }));
      await expect(request).rejects.toBeInstanceOf(TimeoutError);
    });
  });
});
