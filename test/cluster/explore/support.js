import { readFileSync } from "node:fs";
import { v1 } from "../../support/cli.js";
import { anything, crdOf } from "../../support/crds.js";

const schema = {
  type: "object",
  properties: { spec: { type: "object", properties: { motto: { type: "string" } } }, status: anything },
};
const crd = crdOf("explore.example.com", "Shop", { schema, hasStatus: true });

export const shop = (spec = {}) => ({
  apiVersion: "explore.example.com/v1",
  kind: "Shop",
  metadata: { name: "corner" },
  spec,
});

/** The operator has the bugs that the variable BUG names when seatrial starts. */
export const shopProject = (explore, more) => ({
  "operator.js": readFileSync(new URL("operator.js", import.meta.url), "utf8"),
  "package.json": '{ "type": "module" }\n',
  "crds/shop.yaml": crd,
  "config/samples/shop.yaml": shop(),
  "seatrial.yaml": v1.testSuite({
    crdDir: "crds",
    controllers: [{ name: "shops", command: `${process.execPath} operator.js`, ready: { log: "watching" } }],
    explore: { patience: "4s", ...explore },
    ...more,
  }),
});

/** Also gives the events of its record. */
export async function explore(project, args, BUG = "") {
  const result = await project.run(`explore --record record ${args}`.trim(), { env: { BUG } });
  const lines = project.has("record/events.jsonl") ? project.read("record/events.jsonl").trim().split("\n") : [];
  const events = lines.map((line) => JSON.parse(line));
  const having = (wanted) => events.filter(({ type }) => type === wanted);
  const names = having("cases-found").flatMap(({ cases }) => cases.map(({ name }) => name));
  const trials = Object.fromEntries(having("case-finished").map((event) => [names[event.case], event.status]));
  return { ...result, trials, findings: having("explore-finding"), summary: having("explore-summary")[0] };
}
