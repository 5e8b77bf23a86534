import { createRequire } from "node:module";
import { describe, expect } from "vitest";
import { unique } from "../../support/api.js";
import { script, test, v1 } from "../../support/cli.js";
import { command, writeSuite } from "./support.js";

const local = { cluster: "local" };
const pod = (name, annotations) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, annotations },
  spec: { containers: ["db", "agent"].map((name) => ({ name, image: "example.com/db:1" })) },
});
const running = { apiVersion: "v1", kind: "Pod", metadata: { name: "db-0" }, status: { phase: "Running" } };
const exec = [
  { command: "^dbctl status$", pod: "db-*", container: "db", stdout: "primary\n", stderr: "slow disk\n" },
  { command: "^dbctl dump", stdout: "é".repeat(100_000) },
  { command: "^dbctl", stderr: "unknown\n", exitCode: 7 },
];

/** The controller's script runs once the pods are there, and the case's `more` steps after that. */
function write(project, text, { entry, files, more } = {}) {
  const namespace = unique("exec");
  const whole = `until [ -f go ]; do sleep 0.05; done\n${text}\ntouch done; exec sleep 99`;
  const steps = {
    "00-pods.yaml": [pod("db-0"), pod("db-1", { "seatrial/fault": "image-pull" })],
    "00-assert.yaml": running,
    "01-run.yaml": script(`cd ${project.directory}; touch go; until [ -f done ]; do sleep 0.05; done`),
    ...more,
  };
  const controllers = [{ name: "op", script: whole, ...entry }];
  writeSuite(project, { namespace, exec, controllers }, steps, files);
  return namespace;
}
const attempt = (name, words) =>
  `echo input | kubectl -n $NAMESPACE exec ${words} > ${name}.out 2> ${name}.err; echo $? > ${name}.code`;
const resultOf = (project, name) => ["out", "err", "code"].map((part) => project.read(`${name}.${part}`).trimEnd());

describe.concurrent("a controller's exec on a simulated node", () => {
  test.for([
    ["SPDY", "false"],
    ["a WebSocket", "true"],
  ])("gets the first answer that matches, over %s", async ([, usesWebSocket], { project }) => {
    const attempts = {
      status: "db-0 -c db -- dbctl status",
      long: "db-0 -c db -i -- dbctl dump",
      other: "db-0 -c agent -- dbctl status",
      unanswered: "db-0 -c db -- sh -c 'reindex --all | wc'",
      waiting: "db-1 -c db -- dbctl status",
    };
    const lines = Object.entries(attempts).map(([name, words]) => attempt(name, words));
    const entry = { env: { KUBECTL_REMOTE_COMMAND_WEBSOCKETS: usesWebSocket } };
    const namespace = write(project, lines.join("\n"), { entry });
    const { code, output } = await project.run([...command, "--verbose"], local);
    expect(code, output).toBe(0);
    expect(resultOf(project, "status")).toEqual(["primary", "slow disk", "0"]);
    expect(resultOf(project, "long")).toEqual([exec[1].stdout, "", "0"]);
    expect(resultOf(project, "other")).toEqual(["", expect.stringMatching(/^unknown\n/), "7"]);
    expect(resultOf(project, "unanswered")).toEqual(["", expect.stringContaining("needs a real cluster"), "1"]);
    expect(resultOf(project, "waiting")).toEqual(["", expect.stringContaining('"db" is not running'), "1"]);
    expect(output).toContain('exec: [{command: "^sh -c reindex --all", container: "db", stdout: ""}]');
    expect(output).toMatch(
      new RegExp(
        `op got a canned answer from seatrial.yaml:\\d+, with exit code 7, to "dbctl status" in agent of Pod ${namespace}/db-0`,
      ),
    );
    expect(project.read("record/events.jsonl").match(/got a canned answer/g)).toHaveLength(3);
  });

  test("is answered in version 4 of the WebSocket protocol, unless the pod or container is missing", async ({
    project,
  }) => {
    const client = `
      const { cluster, user } = (({ clusters, users }) => ({ ...clusters[0], ...users[0] }))(
        JSON.parse(require("child_process").execSync("kubectl config view --raw -o json")));
      const WebSocket = require(${JSON.stringify(createRequire(import.meta.url).resolve("ws"))});
      const [pod, container] = process.argv.slice(2);
      const path = \`/api/v1/namespaces/\${process.env.NAMESPACE}/pods/\${pod}/exec?container=\${container}\`;
      new WebSocket(cluster.server + path + "&command=dbctl&command=status&stdout=True&stderr=False", "v4.channel.k8s.io", {
        ca: atob(cluster["certificate-authority-data"]), headers: { authorization: "Bearer " + user.token },
      })
        .on("message", (bytes) => console.log(bytes[0], bytes.subarray(1).toString().trim()))
        .on("error", (error) => console.log(error.message));`;
    const lines = ["db-0 db", "db-9 db", "db-0 web"].map(
      (words) => `"${process.execPath}" client.cjs ${words} >> said`,
    );
    write(project, lines.join("\n"), { files: { "client.cjs": client } });
    const { code, output } = await project.run(command, local);
    expect(code, output).toBe(0);
    expect(project.read("said").split("\n")).toEqual([
      ...["1 ", "1 primary", '3 {"metadata":{},"status":"Success"}'],
      ...["Unexpected server response: 404", "Unexpected server response: 400", ""],
    ]);
  });

  test.for([
    [["pods", "pods/exec"], "0", "slow disk"],
    [["pods"], "1", 'resource "pods/exec"'],
  ])("with the rights to %s exits with %s", async ([resources, exitCode, text], { project }) => {
    const role = {
      ...{ apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata: { name: "op" } },
      rules: [{ apiGroups: [""], resources, verbs: ["get", "create"] }],
    };
    write(project, attempt("a", "db-0 -c db -- dbctl status"), { files: { "config/rbac/role.yaml": role } });
    const { code, output } = await project.run(command, local);
    expect(code, output).toBe(0);
    expect(resultOf(project, "a").slice(1)).toEqual([expect.stringContaining(text), exitCode]);
  });

  test("does not let a test's own exec pass, even a hidden one", async ({ project }) => {
    const lines = [attempt("a", "db-0 -c db -- dbctl status"), attempt("b", "db-0 -c db -- reindex")];
    const more = {
      "check.sh": "kubectl -n $NAMESPACE exec db-0 -c db -- dbctl status 2>/dev/null || true",
      "02-own.yaml": script("sh check.sh"),
    };
    write(project, lines.join("\n"), { more });
    const { code, output } = await project.run([...command, "--parallel", "1"], local);
    expect(resultOf(project, "a")[0]).toBe("primary");
    expect(code, output).toBe(1);
    expect(output).toContain("needs real nodes: exec to Pod db-0 was refused");
  });
});

test.for([
  [{ command: "(" }, /seatrial\.yaml:\d+.*command is not a regular expression/s],
  [{ stdout: "ok" }, /seatrial\.yaml:\d+.*this answer needs a command/s],
  [{ command: "a", exitCode: 256 }, /an exit code is from 0 to 255/],
])("lint refuses the answer %j", async ([answer, message], { project }) => {
  const suite = { exec: [answer], controllers: [{ name: "op", command: "true" }] };
  writeSuite(project, suite, { "00-a.yaml": v1.testStep({ commands: [{ command: "true" }] }) });
  const { code, output } = await project.run("lint");
  expect([code > 0, output]).toEqual([true, expect.stringMatching(message)]);
});
