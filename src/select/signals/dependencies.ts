// How many steps of "uses" lead from each test to a changed file.
import type { ChangedFile, Test } from "../../history/model.ts";
import type { Features } from "../features.ts";
import { classOf, folderOf } from "../paths.ts";
import { add, Numbering, raise } from "../vectors.ts";

/** What each class, file or test uses. A name that ends in a slash is the Go package in that folder. */
export type Uses = ReadonlyMap<string, readonly string[]>;

/** The names that a file may have in the graph. */
export function nodesOf(path: string): string[] {
  const inPackage = path.endsWith(".go") && !path.endsWith("_test.go");
  const alias = inPackage ? `${folderOf(path)}/` : classOf(path);
  return alias === undefined ? [path] : [path, alias];
}

const unreached = -1;

export class Dependencies {
  /** For each test, what it uses directly. */
  readonly usedByTests: string[][];
  readonly #nodes = new Numbering();
  readonly #users: number[][] = [];
  /** Each node that is a test, with that test. */
  readonly #testNodes: { node: number; test: number }[] = [];

  constructor(tests: readonly Test[], uses: Uses) {
    const nodeOf = (name: string) => {
      const node = this.#nodes.of(name);
      if (node === this.#users.length) this.#users.push([]);
      return node;
    };
    for (const [name, used] of uses) {
      const user = nodeOf(name);
      for (const other of used) this.#users[nodeOf(other)]?.push(user);
    }
    this.usedByTests = tests.map(({ id, path }, test) => {
      const names = [...new Set([id, ...(path ? nodesOf(path) : [])])].filter((name) => uses.has(name));
      for (const name of names) this.#testNodes.push({ node: nodeOf(name), test });
      return ([] as string[]).concat(...names.map((name) => uses.get(name) ?? []));
    });
  }

  measure(files: readonly ChangedFile[], { usesChange, dependsOnChange }: Features): void {
    const changed = new Set(files.flatMap(({ path }) => nodesOf(path)).flatMap((name) => this.#nodes.find(name) ?? []));
    if (changed.size === 0) return;
    const direct = new Float64Array(this.#nodes.size);
    for (const node of changed) {
      // A dependency that few tests have is a stronger signal than one that all have.
      const users = this.#users[node] ?? [];
      const amount = users.length ** -0.5;
      for (let i = 0; i < users.length; i++) add(direct, users[i] as number, amount);
    }
    const steps = this.#stepsFrom(changed);
    for (const { node, test } of this.#testNodes) {
      if (steps[node] === unreached) continue;
      raise(dependsOnChange, test, 1 / Math.max(steps[node] as number, 1));
      raise(usesChange, test, Math.min(direct[node] as number, 1));
    }
  }

  #stepsFrom(changed: Set<number>): Int32Array {
    const steps = new Int32Array(this.#nodes.size).fill(unreached);
    const queue = new Uint32Array(steps.length);
    let length = 0;
    for (const node of changed) {
      steps[node] = 0;
      queue[length++] = node;
    }
    for (let next = 0; next < length; next++) {
      const node = queue[next] as number;
      const users = this.#users[node] as number[];
      for (let i = 0; i < users.length; i++) {
        const user = users[i] as number;
        if (steps[user] !== unreached) continue;
        steps[user] = (steps[node] as number) + 1;
        queue[length++] = user;
      }
    }
    return steps;
  }
}
