import type { Repository } from "../history/git.ts";
import { Checkout } from "./checkout/checkout.ts";
import type { Surroundings } from "./project.ts";

const commitsRead = 1000;

export async function surroundingsOf(repository: Repository | string): Promise<Surroundings> {
  if (typeof repository === "string") return { commits: [] };
  const [checkout, commits] = await Promise.all([Checkout.of(repository), repository.log(commitsRead)]);
  return { checkout, commits };
}

export const shallowNote =
  "this is a shallow clone, so churn and co-change see few commits; `git fetch --unshallow` gives them all";
