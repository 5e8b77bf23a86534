// How well one run with --coverage=per-case selects the cases that seeded changes to a Go operator break.
// Usage: node bench/select-coverage.js CHECKOUT CHANGES [--each] [-- FLAGS OF TEST]
// CHECKOUT is a clean git checkout whose history holds that run. Each line of CHANGES is a change: its `file`, the bytes
// `from` and `to`, its `kind`, and the folders of the cases that `failed`. For a change without `failed`, the whole
// suite is run, with the `build:` of the checkout's seatrial.yaml, and the line is printed with them.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { importSource } from "./source.js";
import { bin, scratch } from "./support.js";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { each: { type: "boolean" } } });
const [root, changesFile, ...flags] = positionals;
if (!changesFile) throw new Error("usage: node bench/select-coverage.js CHECKOUT CHANGES [--each] [-- FLAGS OF TEST]");
const changes = readFileSync(changesFile, "utf8").trim().split("\n").map(JSON.parse);

const { baseOf, readChange } = await importSource("src/history/change.ts");
const { readCoverage } = await importSource("src/history/coverage.ts");
const { Repository } = await importSource("src/history/git.ts");
const { emptyHistory } = await importSource("src/history/model.ts");
const { readRunRecord } = await importSource("src/history/import/record.ts");
const { affectedCases } = await importSource("src/select/affected.ts");
const { latestRecordings } = await importSource("src/select/coverage/effects.ts");
const { impactOf } = await importSource("src/select/coverage/impact.ts");
const { projectOfCases } = await importSource("src/select/operators.ts");
const { withoutExtension, wordsOf } = await importSource("src/select/paths.ts");
const { select } = await importSource("src/select/select.ts");
const { Checkout } = await importSource("src/select/checkout/checkout.ts");

process.chdir(root);
if (execFileSync("git", ["status", "--porcelain"]).length > 0) throw new Error(`${root} has uncommitted changes`);
const repository = await Repository.around(".");
const coverage = readCoverage(".seatrial/history.db");
const known = await Checkout.of(repository);
const cases = latestRecordings(coverage)
  .flatMap((recording) => recording.cases)
  .filter(({ directory }) => known.paths().some((path) => path.startsWith(`${directory}/`)));
if (cases.length === 0) throw new Error(`run seatrial test --coverage=per-case in ${root} first`);

const changed = {
  string: (text) => `${text.slice(0, -1)}x${text.at(-1)}`,
  number: (text) => String(Number(text) + 1),
  boolean: (text) => String(text !== "true"),
  condition: (text) => `!(${text})`,
  assignment: () => "_",
};

async function failuresOfSuite() {
  const record = join(scratch, "record");
  const { status } = spawnSync(process.execPath, [bin, "test", "--no-history", "--record", record, ...flags]);
  if (status > 1) throw new Error("the suite could not be run");
  const results = [...(await readRunRecord(record)).cases.values()];
  const passed = new Set(results.filter((one) => one.status === "passed").map(({ directory }) => directory));
  return cases.map(({ directory }) => directory).filter((directory) => !passed.has(directory));
}

/** The cosine of the paths' words, each weighted by its rarity among the cases. */
function similarities(file) {
  const own = cases.map(({ directory }) => new Set(wordsOf(directory)));
  const weight = (word) => Math.log((cases.length + 1) / (own.filter((words) => words.has(word)).length + 1)) ** 2;
  const size = (words) => [...words].reduce((sum, word) => sum + weight(word), 0);
  const other = new Set(wordsOf(withoutExtension(file)));
  return own.map((words) => size([...words].filter((word) => other.has(word))) / Math.sqrt(size(words) * size(other)));
}

async function judge({ file, failed }) {
  const change = await readChange({}, repository);
  const checkout = await Checkout.of(repository);
  const impact = await impactOf(coverage, cases, change, checkout, await baseOf({}, repository));
  const fails = ({ directory }) => failed.includes(directory);
  const reasons = affectedCases(cases, change, checkout, impact);
  const { project } = projectOfCases(cases, emptyHistory(), { checkout, commits: [] }, change);
  const rank = (options) =>
    1 + select(project, change, options).chosen.findIndex((test) => failed.includes(project.tests[test].path));
  const scores = similarities(file);
  const bySimilarity = cases
    .map((one, i) => ({ ...one, score: scores[i] }))
    .sort((a, b) => b.score - a.score || (a.id < b.id ? -1 : 1));
  const picks = (picked) => ({
    share: picked.length / cases.length,
    isCaught: picked.some(fails),
    leftOut: failed.length - picked.filter(fails).length,
  });
  return {
    picks: {
      "--affected": picks(cases.filter((_, i) => reasons[i])),
      "--affected with no coverage": picks(
        affectedCases(cases, change, checkout).flatMap((why, i) => (why ? cases[i] : [])),
      ),
      "any path similarity": picks(bySimilarity.filter(({ score }) => score > 0)),
    },
    ranks: {
      coverage: rank({ impact }),
      "no coverage": rank({}),
      "path similarity": 1 + bySimilarity.findIndex(fails),
    },
  };
}

const results = [];
for (const change of changes) {
  const { file, from, to, kind } = change;
  const source = readFileSync(file, "latin1");
  try {
    writeFileSync(file, source.slice(0, from) + changed[kind](source.slice(from, to)) + source.slice(to), "latin1");
    if (!change.failed) console.log(JSON.stringify(Object.assign(change, { failed: await failuresOfSuite() })));
    if (change.failed.length === 0) continue;
    const result = { ...(await judge(change)), failures: change.failed.length };
    results.push(result);
    const { share, leftOut } = result.picks["--affected"];
    const where = `${file}:${source.slice(0, from).split("\n").length}`;
    if (values.each)
      console.log(
        `${where} ${kind}: ${result.failures} fail, first at ${Object.values(result.ranks).join("/")}; ran ${Math.round(share * cases.length)}, left out ${leftOut}`,
      );
  } finally {
    writeFileSync(file, source, "latin1");
  }
}

const sum = (of, some = results) => some.reduce((total, result) => total + Number(of(result)), 0);
const percent = (of, some = results) => `${((100 * sum(of, some)) / some.length).toFixed(1)}%`;
const table = (part, row) =>
  console.table(Object.fromEntries(Object.keys(results[0][part]).map((name) => [name, row((one) => one[part][name])])));
const narrow = results.filter(({ failures }) => failures <= 3);
console.log(
  `${results.length} of ${changes.length} changes break some of ${cases.length} cases; ${narrow.length} break at most 3`,
);
table("picks", (of) => ({
  "cases run": percent((one) => of(one).share),
  "changes missed": sum((one) => !of(one).isCaught),
  "failures left out": `${sum((one) => of(one).leftOut)} of ${sum(({ failures }) => failures)}`,
}));
const within = (of, share) => (one) => of(one) <= Math.ceil(share * cases.length);
table("ranks", (of) => ({
  "caught by the first": percent((one) => of(one) === 1),
  "in 10%": percent(within(of, 0.1)),
  "in 20%": percent(within(of, 0.2)),
  "in 20%, of those that break at most 3": percent(within(of, 0.2), narrow),
  "cases to catch all": Math.max(...results.map(of)),
}));
process.exit(0);
