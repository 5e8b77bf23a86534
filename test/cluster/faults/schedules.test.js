// A few of the schedules of bench/faults.js, and proof that their judge can fail.
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, test } from "vitest";
import { createAuthority } from "../../../src/local/pki.ts";
import { adminOptions, configMapPath } from "../../support/api.js";
import { bin } from "../../support/cli.js";
import { answer, faults, when } from "../../support/fault-proxy.js";
import { setStage } from "../../support/faults/stage.js";
import { judge, runTrial, tlsFrom } from "../../support/faults/trial.js";
import "../rego/support.js";

// The samplers' handshakes can swamp a proxy that shares a busy processor.
const setting = { bin, flags: ["--disable-monitors=api-disruption"], hangMs: 110_000 };
const cleanRuns = {};
const cleanRunOf = (suite) => {
  cleanRuns[suite] ??= runTrial(setting, { suite });
  return cleanRuns[suite];
};
const flawsOf = (run, clean) => Object.values(judge(run, clean)).flat();

beforeAll(async () => {
  setting.stage = await setStage(adminOptions("full"));
  setting.tls = await tlsFrom(createAuthority);
});
afterAll(() => setting.stage.strike());

describe.concurrent("schedules", () => {
  // Stalled watches and lost replies cost seconds each, so waiting.test.js and doubts.test.js place them by hand.
  test.for([
    ["kuttl in one namespace", ["410 Gone", "expired token"]],
    ["chainsaw", ["reset request", "dropped watch"]],
    ["rego absence", ["outage", "5xx", "broken aggregated API"]],
  ])("%s under %s", async ([suite, kinds], { expect }) => {
    const [clean, run] = await Promise.all([cleanRunOf(suite), runTrial(setting, { suite, seed: 1, kinds })]);
    expect(flawsOf(clean), clean.output).toEqual([]);
    expect(flawsOf(run, clean), run.output).toEqual([]);
    expect(Object.keys(run.injected).length).toBeGreaterThanOrEqual(2);
  });

  test("the judge sees through a proxy that lies", async ({ expect }) => {
    const suite = "kuttl in one namespace";
    const notFound = answer(404, { kind: "Status", code: 404, details: { name: "bystander" } });
    const deletesWidget = ({ method, path }) => method === "DELETE" && path.includes("/widgets/");
    const createsInVain = async ({ response, send }) => {
      const { metadata } = await json(await send());
      await setting.stage.insist("DELETE", configMapPath(metadata.namespace, metadata.name));
      response.destroy();
    };
    const rules = [
      when(({ path }) => path.endsWith("/configmaps/bystander"), notFound),
      when(deletesWidget, answer(200, { kind: "Status", status: "Success" })),
      when(({ method, body }) => method === "POST" && body.includes('-valid"'), createsInVain, 1),
    ];
    const [clean, run] = await Promise.all([cleanRunOf(suite), runTrial(setting, { suite, rules })]);
    expect(judge(run, clean)).toMatchObject({
      "wrong verdicts": [expect.stringContaining('fail-present gave "passed"')],
      "done twice": [expect.stringMatching(/^created .*-valid 2 times/)],
      "left behind": [expect.stringContaining("/widgets/")],
    });
  });

  test("the judge sees a hang", async ({ expect }) => {
    const rules = [() => faults.holdUntil(() => new Promise(() => {}))];
    const run = await runTrial({ ...setting, hangMs: 500 }, { suite: "kuttl", rules });
    expect(judge(run).hangs).toHaveLength(1);
  });
});
