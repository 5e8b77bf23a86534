// Arguments for Ginkgo v2, whose filters match a suite's description, a space and a spec's text, in every suite given.
import { join, relative } from "node:path";
import type { Test } from "../../history/model.ts";
import { parseGoId, parseSpecId, withoutLabels } from "../../history/test-ids.ts";
import { escapeRegExp } from "../../util/regexp.ts";
import { shellJoin } from "../../util/shell.ts";
import { listSome } from "../../util/words.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { goPackages } from "../checkout/go-packages.ts";
import { isElsewhere, packageOf } from "../checkout/go-tests.ts";
import { commandTags, whyNotBuilt } from "./go-build.ts";
import type { Runner, RunnerContext } from "./runner.ts";

/** xargs splits a command of more than 128 KiB. */
const maxFilterBytes = 100_000;

/** A spec's, or that of a function that runs a whole suite. */
function folderOf(test: Test, checkout: Checkout): string | undefined {
  const found = packageOf(test, checkout);
  const spec = parseSpecId(test.id);
  if (!spec) return found?.suite?.entries.includes(parseGoId(test.id)?.name ?? "") ? found.folder : undefined;
  return found || (goPackages(checkout).modules.size === 0 && !spec.folder.startsWith("/")) ? spec.folder : undefined;
}

const writtenAs = (test: Test, checkout: Checkout) => packageOf(test, checkout)?.suite?.specs.get(test.id);

/** What the filters see of a spec. */
function titlesOf(test: Test, checkout: Checkout): string[] {
  const { suite, text } = parseSpecId(test.id) ?? {};
  if (text === undefined) return [];
  return (writtenAs(test, checkout)?.map((one) => one.text) ?? [text]).map((one) => `${suite} ${one}`);
}

function pattern(title: string): string {
  const hex = (char: string) => `\\x{${char.charCodeAt(0).toString(16)}}`;
  return `^${escapeRegExp(title)
    .replace(/\p{Cc}/gu, hex)
    .replaceAll("\uFFFD", "\\pC")}$`;
}

/**
 * Where the source shows every spec, the chosen ones are focused. Otherwise the others are skipped, so that a spec that
 * nobody has seen yet runs.
 */
function filters(tests: readonly Test[], folders: ReadonlySet<string | undefined>, context: RunnerContext): string[] {
  const { checkout, candidates } = context;
  const chosen = new Set(tests.map(({ id }) => id));
  const whole = new Set(tests.flatMap((test) => (parseSpecId(test.id) ? [] : folderOf(test, checkout))));
  const specs = candidates.filter((test) => parseSpecId(test.id) && folders.has(folderOf(test, checkout)));
  const isWanted = (test: Test) => chosen.has(test.id) || whole.has(folderOf(test, checkout));
  const unwanted = specs.filter((test) => !isWanted(test));
  if (unwanted.length === 0) return [];

  const wanted = new Set(specs.filter(isWanted).flatMap((test) => titlesOf(test, checkout)));
  // Unless a spec is written out, the end of its name may be labels.
  const mayBeWanted = new Set(
    specs
      .filter(isWanted)
      .flatMap((test) =>
        titlesOf(test, checkout).flatMap((title) => (writtenAs(test, checkout) ? title : withoutLabels(title))),
      ),
  );
  // A suite that runs whole may have any spec under its description.
  const wholeSuites = new Set(
    [...whole].map((folder) => goPackages(checkout).byFolder.get(folder ?? "")?.suite?.description),
  );
  const isNamesake = (test: Test) =>
    wholeSuites.has(parseSpecId(test.id)?.suite) || titlesOf(test, checkout).some((title) => mayBeWanted.has(title));
  const byPlace: string[] = [];
  const unavoidable: string[] = [];
  for (const test of unwanted.filter(isNamesake)) {
    const places = writtenAs(test, checkout)?.map(({ path, line }) => ({ file: join(checkout.root, path), line }));
    if (!places?.every(({ file, line }) => line && !file.includes(":"))) unavoidable.push(test.id);
    else byPlace.push(...places.map(({ file, line }) => `--skip-file=${pattern(file)}:${line}`));
  }
  if (unavoidable.length > 0) context.note(`ginkgo also runs those of the same text: ${listSome(unavoidable, 3)}`);

  const isComplete = (test: Test) => {
    const found = packageOf(test, checkout);
    return found?.suite?.isComplete && !isElsewhere(test.path ?? "", found);
  };
  const skipped = new Set(unwanted.filter((test) => !isNamesake(test)).flatMap((test) => titlesOf(test, checkout)));
  const byText =
    whole.size === 0 && specs.every(isComplete)
      ? [...wanted].map((title) => `--focus=${pattern(title)}`)
      : [...skipped].map((title) => `--skip=${pattern(title)}`);
  const all = [...byText, ...byPlace];
  if (Buffer.byteLength(all.join(" ")) <= maxFilterBytes) return all;
  context.note("the filters would not fit in one command, so these specs' suites run whole");
  return [];
}

export const ginkgo: Runner = {
  language: "go",
  refusal(context) {
    const notBuilt = whyNotBuilt(context);
    return (test) => (folderOf(test, context.checkout) === undefined ? "that ginkgo cannot run" : notBuilt(test));
  },
  format(tests, context) {
    const { checkout } = context;
    const folders = new Set(tests.flatMap((test) => folderOf(test, checkout) ?? []));
    const tags = commandTags(tests, context);
    return shellJoin([
      ...(tags.length > 0 ? [`--tags=${tags}`] : []),
      ...filters(tests, folders, context),
      ...[...folders].map((folder) => `./${relative(".", join(checkout.root, folder))}`),
    ]);
  },
};
