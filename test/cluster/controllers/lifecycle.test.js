import { randomBytes } from "node:crypto";
import { describe, expect } from "vitest";
import { apiOf, eventually, unique } from "../../support/api.js";
import { configMap, script, test, v1 } from "../../support/cli.js";
import { isAlive } from "../../support/processes.js";
import { bare, command, node, writeSuite } from "./support.js";

const passing = { "00-step.yaml": script("touch ../../ran") };

describe.concurrent("a controller", () => {
  test("starts after the set-up with the run's cluster, in order, and stops last, in reverse", async ({ project }) => {
    const name = unique("set-up");
    const life = (who, work = "true") => ({
      name: who,
      script: `trap 'echo stop ${who} >> order; exit' TERM; ${work} && echo start ${who} >> order; echo up; sleep 99 & wait`,
      ready: { log: "^up$" },
    });
    const suite = {
      manifestDirs: ["set-up"],
      commands: [{ script: "echo command >> order" }],
      hooks: { afterAll: [{ script: "echo after >> order" }] },
      controllers: [life("a", `kubectl get configmap ${name}`), life("b")],
    };
    const steps = { "00-step.yaml": script("echo case >> ../../order") };
    const { code, output } = await writeSuite(project, suite, steps, { "set-up/a.yaml": configMap(name) }).run(
      command,
      bare,
    );
    expect(code, output).toBe(0);
    expect(project.read("order")).toBe("command\nstart a\nstart b\ncase\nafter\nstop b\nstop a\n");
    expect(output).not.toMatch(/warning/i);
  });

  test("that exits before it is ready stops the run, with its status and output", async ({ project }) => {
    const controllers = [{ name: "op", script: "printf 'no such flag' >&2; exit 3", ready: { log: "up" } }];
    const { code, output } = await writeSuite(project, { controllers }, passing).run(command, bare);
    expect(code, output).toBe(1);
    expect(output).toContain("the controller op exited with status 3 before it was ready");
    expect(output).toContain("no such flag");
    expect(output).toMatch(/seatrial\.yaml:\d+/);
    expect(project.has("ran")).toBe(false);
  });

  test("that ends during the run fails it, even with status 0, and no step waits on", async ({ project }) => {
    const controllers = [{ name: "op", script: "until [ -f ran ]; do sleep 0.05; done; echo goodbye" }];
    const steps = { ...passing, "00-assert.yaml": configMap("never") };
    const { code, output } = await writeSuite(project, { controllers, timeout: 600 }, steps).run(command, bare);
    expect(code, output).toBe(1);
    expect(output).toContain("the controller op exited with status 0 during the run");
    expect(output).toContain("goodbye");
  });

  test("shows the first line of a panic whose trace is long", async ({ project }) => {
    const controllers = [{ name: "op", script: "echo 'panic: nil map'; seq 100; exit 2", ready: { log: "up" } }];
    const { output } = await writeSuite(project, { controllers }, passing).run(command, bare);
    expect(output).toContain("panic: nil map");
  });

  test("that ignores SIGTERM is killed with its children, and earns a warning", async ({ project }) => {
    const controllers = [
      { name: "op", script: "trap '' TERM; sleep 99 & echo $! > pid; echo up; wait", ready: { log: "up" } },
    ];
    const { code, output } = await writeSuite(project, { controllers }, passing).run(command, bare);
    expect(code, output).toBe(0);
    expect(output).toContain("did not end within 3 s of SIGTERM");
    expect(isAlive(project.read("pid").trim())).toBe(false);
  });

  test("is stopped by an interrupt while it is awaited", async ({ project }) => {
    const controllers = [{ name: "op", script: "echo $$ > new; mv new pid; exec sleep 99", ready: { log: "up" } }];
    const run = writeSuite(project, { controllers }, passing).start(command, bare);
    await eventually(() => expect(project.has("pid")).toBe(true));
    expect(isAlive(project.read("pid").trim())).toBe(true);
    run.child.kill("SIGINT");
    expect((await run.finished).code).toBe(130);
    expect(isAlive(project.read("pid").trim())).toBe(false);
  });

  test("has its log kept, with a Secret masked that the run met only later", async ({ project }) => {
    // Other tests' Secrets on the shared cluster are masked too, so none of theirs may be a part of this one.
    const pass = randomBytes(8).toString("hex");
    const controllers = [{ name: "op", script: `echo it is ${pass}; exec sleep 99`, ready: { log: "it is" } }];
    const secret = {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "a" },
      stringData: { pass },
    };
    const { code, output } = await writeSuite(project, { controllers }, { "00-a.yaml": secret }).run(command, bare);
    expect(code, output).toBe(0);
    expect(project.read("record/controller-op.log")).toBe("it is ***\n");
  });

  test("can have its log checked by a step", async ({ project }) => {
    const controllers = [
      { name: "op", script: "until [ -f ran ]; do sleep 0.05; done; echo reconciled; exec sleep 99" },
    ];
    const steps = {
      ...passing,
      "00-assert.yaml": v1.testAssert({ logs: [{ controller: "op", contains: "reconciled" }] }),
    };
    const { code, output } = await writeSuite(project, { controllers }, steps).run(command, bare);
    expect(code, output).toBe(0);
  });

  test("cannot bury a forbidden line under later ones", async ({ project }) => {
    const chatty = "until [ -f ran ]; do sleep 0.05; done; echo oops; seq 5000; touch said; exec sleep 99";
    const steps = {
      ...passing,
      "01-step.yaml": script("until [ -f ../../said ]; do sleep 0.05; done"),
      "01-assert.yaml": v1.testAssert({
        timeout: 2,
        logs: [{ controller: "op", contains: "5000", notContains: "oops" }],
      }),
    };
    const suite = writeSuite(project, { controllers: [{ name: "op", script: chatty }] }, steps);
    const { code, output } = await suite.run(command, bare);
    expect([code, output]).toEqual([1, expect.stringContaining('contains "oops"')]);
  });
});

describe.concurrent("readiness", () => {
  const mark = `require("fs").writeFileSync("is-ready", "")`;
  const needsMark = { "00-step.yaml": script("test -f ../../is-ready") };
  const serve = (status) =>
    `require("http").createServer((_, r) => r.writeHead(${status}).end()).listen(process.env.PORT, "127.0.0.1")`;
  const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";

  test.for([
    [
      "url",
      `let status = 503; ${serve("status")}; setTimeout(() => { ${mark}; status = 200 }, 700)`,
      "http://127.0.0.1:$PORT/",
    ],
    ["port", `setTimeout(() => { ${mark}; ${serve(200)} }, 700)`, "$PORT"],
    ["log", `console.log("not up"); setTimeout(() => { ${mark}; console.error("up") }, 700)`, "^up$"],
  ])("by %s holds back the cases", async ([field, program, value], { project }) => {
    const controllers = [node(program, { ports: ["PORT"], ready: { [field]: value } })];
    const { code, output } = await writeSuite(project, { controllers }, needsMark).run(command, bare);
    expect(code, output).toBe(0);
  });

  test("by a Lease waits for a new holder", async ({ project }) => {
    const name = unique("leader");
    await apiOf("bare").create(leases, { metadata: { name }, spec: { holderIdentity: "old" } });
    const take = `kubectl patch lease ${name} --type merge -p '{"spec":{"holderIdentity":"new"}}'`;
    const controllers = [
      { name: "op", script: `sleep 0.7; touch is-ready; ${take}; exec sleep 99`, ready: { lease: `default/${name}` } },
    ];
    const { code, output } = await writeSuite(project, { controllers }, needsMark).run(command, bare);
    expect(code, output).toBe(0);
  });

  test.for([
    [{ port: "$PORT" }, /to accept a connection: .*ECONNREFUSED/],
    [{ log: "up" }, /a line of output that matches up: there is none/],
    [{ lease: "default/absent" }, /Lease default\/absent to get a new holder: there is no such Lease/],
  ])("that never comes is named: %j", async ([ready, reason], { project }) => {
    const controllers = [{ name: "op", command: "sleep 99", ports: ["PORT"], ready: { ...ready, timeout: "1s" } }];
    const { code, output } = await writeSuite(project, { controllers }, passing).run(command, bare);
    expect(code, output).toBe(1);
    expect(output).toContain("the controller op was not ready in 1 s");
    expect(output).toMatch(reason);
    expect(project.has("ran")).toBe(false);
  });
});
