// exec and attach, into containers of the real node.
import { readdirSync, readFileSync } from "node:fs";
import { beforeAll, describe, expect } from "vitest";
import { apiOf, eventually } from "../../support/api.js";
import { configMap, test } from "../../support/cli.js";
import { dialogueText } from "../../support/console-dialogues.js";
import { device } from "../../support/console-lab.js";

const api = apiOf("node");
const cluster = { cluster: "node" };
const cli = "/device/cli";
let namespace;

function pod(name, image = "seatrial.test/busybox:1") {
  const common = { image, volumeMounts: [{ name: "device", mountPath: "/device" }] };
  const containers = [
    { name: "main", ...common, command: [cli], stdin: true, tty: true },
    { name: "side", ...common, command: ["sleep", "999"], env: [{ name: "SIDE", value: "side" }] },
  ];
  const volumes = [{ name: "device", configMap: { name: "device", defaultMode: 0o755 } }];
  const spec = { containers, volumes, terminationGracePeriodSeconds: 0 };
  return { apiVersion: "v1", kind: "Pod", metadata: { name, labels: { app: name } }, spec };
}

beforeAll(async () => {
  namespace = await api.namespace(configMap("device", { cli: readFileSync(device, "utf8") }));
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  // The namespace gets its ServiceAccount a moment after it is made.
  for (const one of [pod("box"), pod("stuck", "No Image")]) await eventually(() => api.create(pods, one));
  const stateOf = async (name) => (await api.get(`${pods}/${name}`)).status.containerStatuses.at(-1).state;
  await eventually(async () => expect(await stateOf("box")).toHaveProperty("running"));
  await eventually(async () => expect((await stateOf("stuck")).waiting.reason).toBe("InvalidImageName"));
  return () => api.delete(`/api/v1/namespaces/${namespace}`);
});

describe.concurrent("seatrial console in a pod", () => {
  const run = (project, flags, sections = { test: ["check", "fw"] }) =>
    project.write({ "box.yml": dialogueText(sections) }).run(`console box.yml -n ${namespace} ${flags}`, cluster);

  test("exec gets its words, a terminal and its size", async ({ project, expect }) => {
    // The kubelet sets the size just after the command starts.
    const script = `until stty size | grep -q ' 500$'; do sleep 0.1; done; [ "$SIDE $0" = "side a&b=c" ] && exec ${cli}`;
    project.write({ "box.yml": dialogueText({ test: ["check", "fw"] }) });
    const words = [
      "console",
      "box.yml",
      "-n",
      namespace,
      "--pod",
      "box",
      "-c",
      "side",
      "--",
      "sh",
      "-c",
      script,
      "a&b=c",
    ];
    const { code, output } = await project.run(words, cluster);
    expect(code, output).toBe(0);
  });

  test("attach wakes the console with an Enter", async ({ project, expect }) => {
    const { code, output } = await run(project, "--selector app=box --attach");
    expect(code, output).toBe(0);
  });

  test.for([
    [`--pod box -- ${cli}`, /the command exited with status 3 while/],
    ["--pod box -- absent", /"absent": executable file not found/],
    ["--pod box --container sid -- cli", /has no container "sid"; did you mean "side"/],
    ["--pod box -c side --attach", /attaching needs stdin: true/],
    ["--pod stuck --timeout 10s -- cli", /no pod was running in time: stuck is InvalidImageName/],
    ["--pod box --as nobody -- cli", /forbidden/],
  ])("%s fails", async ([flags, message], { project, expect }) => {
    const result = await run(project, flags, { actions: { leave: ["quit"] }, test: ["leave"] });
    expect(result).toMatchObject({ code: 1, output: expect.stringMatching(message) });
  });
});

describe.concurrent("a console step", () => {
  const flags = () => `test cases --namespace ${namespace} --timeout 90 --report xml --record run --artifacts-dir out`;

  test("waits for the pod that its step applies, and logs in with a Secret", async ({ project, expect }) => {
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { pw: "hunter2" } };
    project.write({
      "cases/db/00-install.yaml": [pod("db"), secret],
      "cases/db/00-talk.console.yaml": dialogueText({
        target: { selector: { app: "db" }, command: [cli] },
        patterns: { "^fw (?P<version>\\S+)$": "fw" },
        markers: { "fw 1.0": undefined },
        secrets: { password: { secret: "login", key: "pw" } },
        triggers: { login: ["admin"], password: ["${password}"] },
        actions: {
          leave: ["logout", "say ${password}"],
          note: ["LOCAL", "kubectl -n $NAMESPACE create configmap seen --from-literal=version=${version}"],
        },
        test: ["leave", "login", "password", "check", "fw", "note"],
        options: { timeout: 90 },
      }),
      "cases/db/01-assert.yaml": configMap("seen", { version: "1.0" }),
    });
    const { code, output } = await project.run(flags(), cluster);
    expect(code, output).toBe(0);
    const [folder] = readdirSync(project.path("out/console"));
    const files = [`out/console/${folder}/00-talk.log`, `out/console/${folder}/00-talk.cast`, "run/events.jsonl"];
    for (const text of files.map(project.read)) {
      expect(text).toContain("say ***");
      expect(text).not.toContain("hunter2");
    }
    expect(project.read("run/events.jsonl")).toMatch(/"lane":"console","subject":"00-talk.console.yaml"/);
  });

  test("that fails ends its case, and is in JUnit", async ({ project, expect }) => {
    project.write({
      "cases/box/00-talk.console.yaml": dialogueText({ target: { command: [device] }, test: ["crash", "fw"] }),
      "cases/box/01-later.yaml": configMap("later", {}),
    });
    const { code, output } = await project.run(flags(), cluster);
    expect([code, output]).toEqual([1, expect.stringMatching(/00-talk\.console\.yaml:7: found the state panic/)]);
    expect(output).not.toMatch(/ConfigMap later/);
    expect(project.read("out/kuttl-report.xml")).toMatch(/<failure.*found the state panic.*Kernel panic/s);
  });

  test("shares its case's seed, which --seed replays", async ({ project, expect }) => {
    const letters = [..."abcdefghijkl"];
    const talk = (...last) =>
      dialogueText({
        target: { command: [device] },
        actions: Object.fromEntries(letters.map((letter) => [letter, [`say ${letter}`]])),
        test: [{ shuffle: letters }, ...last],
      });
    project.write({
      "cases/box/00-a.console.yaml": talk("check", "fw"),
      "cases/box/01-b.console.yaml": talk("crash", "fw"),
    });
    const run = async (more) => {
      const { output } = await project.run(`${flags()}${more}`, cluster);
      const logs = ["00-a", "01-b"].map((name) => project.read(`out/console/box-0/${name}.log`));
      return { output, said: logs.map((log) => [...new Set(log.match(/say \w\b/g).reverse())]) };
    };
    const first = await run("");
    const [, seed] = /--seed (\d+) replays/.exec(first.output);
    expect((await run(` --seed ${seed}`)).said).toEqual(first.said);
    expect((await run(" --seed other")).said[0]).not.toEqual(first.said[0]);
  });

  test("with a mistake is found by lint, in a case or by itself", async ({ project, expect }) => {
    project.write({ "cases/box/00-talk.console.yaml": dialogueText({ target: { command: ["sh"] }, test: ["fww"] }) });
    for (const path of ["cases", "cases/box/00-talk.console.yaml"]) {
      const { code, output } = await project.run(`lint ${path}`);
      expect([code === 0, output]).toEqual([false, expect.stringMatching(/00-talk\.console\.yaml:7: "fww" is not/)]);
    }
  });
});
