// What `go test` and Ginkgo share: a test must exist, and be built with the command's tags.
import type { Test } from "../../history/model.ts";
import { parseGoId, parseSpecId } from "../../history/test-ids.ts";
import { isBuilt, tagsFor, tagsOfEnvironment } from "../checkout/build-tags.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { entriesOf } from "../checkout/go-packages.ts";
import { packageOf } from "../checkout/go-tests.ts";
import type { RunnerContext } from "./runner.ts";

/** A spec also needs the file that runs its suite. */
function filesOf(test: Test, checkout: Checkout): string[] {
  const inPackage = packageOf(test, checkout);
  const name = inPackage && (parseSpecId(test.id) ? entriesOf(inPackage)[0] : parseGoId(test.id)?.name);
  return [test.path, inPackage?.functions.get(name ?? "")].flatMap((path) => path ?? []);
}

export function tagsOf(tests: readonly Test[], checkout: Checkout): string[] {
  const given = tagsOfEnvironment();
  const files = new Set(tests.flatMap((test) => filesOf(test, checkout)));
  const more = [...files].flatMap((path) => (isBuilt(path, given, checkout) ? [] : (tagsFor(path, checkout) ?? [])));
  return more.length > 0 ? [...new Set([...given, ...more])] : [];
}

/** A tag often guards tests that need a cluster, so it is set only if the history or GOFLAGS shows that it is wanted. */
export function whyNotBuilt({ checkout, known }: RunnerContext): (test: Test) => string | undefined {
  const tags = [...tagsOfEnvironment(), ...tagsOf(known, checkout)];
  return (test) => {
    const files = filesOf(test, checkout);
    const own = tagsOf([test], checkout).filter((tag) => tags.includes(tag));
    const path = files.find((one) => !isBuilt(one, [...tagsOfEnvironment(), ...own], checkout));
    if (path === undefined) return undefined;
    const needed = tagsFor(path, checkout);
    return needed?.length ? `behind a build tag; set GOFLAGS=-tags=${needed} to include them` : "not built here";
  };
}

/** The tags for one command. A test that another's tag turns off would pass unseen, so that is said. */
export function commandTags(tests: readonly Test[], { checkout, warn }: RunnerContext): string[] {
  const tags = tagsOf(tests, checkout);
  const off =
    tags.length > 0 && tests.find((test) => filesOf(test, checkout).some((path) => !isBuilt(path, tags, checkout)));
  if (off) warn(`the tags ${tags} turn off ${off.id}; run it with a command of its own`);
  return tags;
}
