// The ids that a checkout gives to the tests of a report or a history.
import { resolve } from "node:path";
import { pathFrom } from "../../history/change.ts";
import type { Repository } from "../../history/git.ts";
import type { History, Test } from "../../history/model.ts";
import { renamedHistory, type TestNames } from "../../history/rename.ts";
import { Checkout } from "./checkout.ts";
import { currentGoNames, mayBeGos } from "./go-names.ts";
import { pythonFiles } from "./python-files.ts";

export async function namesIn(repository?: Repository): Promise<TestNames> {
  let found = repository && (await Checkout.of(repository));
  const checkout = () => {
    found ??= Checkout.walked(process.cwd());
    return found;
  };
  return {
    pythonFiles(names, report) {
      if (names.length === 0) return new Map();
      const near = [report, "."].map((path) => pathFrom(checkout().root, resolve(path)));
      const files = pythonFiles(names, checkout(), near);
      if (files.size > 0) return files;
      // --junit-prefix puts a word before every name.
      const unprefixed = (name: string) => name.slice(name.indexOf(".") + 1);
      const without = pythonFiles(names.map(unprefixed), checkout(), near);
      const pairs = names.map((name) => [name, without.get(unprefixed(name))] as const);
      return pairs.every((pair): pair is [string, string] => pair[1] !== undefined) ? new Map(pairs) : files;
    },
    current: (tests) => currentNames(tests, checkout),
  };
}

export function withCurrentNames(history: History, checkout = new Checkout(".", new Map())): History {
  return renamedHistory(
    history,
    currentNames(history.tests, () => checkout),
  );
}

function currentNames(tests: readonly Test[], checkout: () => Checkout): (Test | undefined)[] {
  const dotted = ({ id }: Test) => id.slice(0, -".py".length).replaceAll("/", ".");
  const guessed = new Set(tests.filter(({ id, path }) => id === path && id.endsWith(".py") && !checkout().has(id)));
  const files = guessed.size > 0 ? pythonFiles([...guessed].map(dotted), checkout()) : undefined;
  const named = tests.map((test) => {
    const path = guessed.has(test) ? files?.get(dotted(test)) : undefined;
    return path ? { ...test, id: path, path } : test;
  });
  return named.some(mayBeGos) ? currentGoNames(named, checkout()) : named;
}
