// For operations whose plan judges the server's answer itself.
import { Failure, type Problem } from "../../data/problem.ts";
import { ApiError, isOutage } from "../../kube/errors.ts";
import type { Reply } from "../../plan/plan.ts";

/** As opposed to trouble on the way, which a test that expects a refusal must not take for one. */
export function isServersAnswer(error: unknown): error is ApiError {
  return error instanceof ApiError && !isOutage(error) && error.status !== 401;
}

export function refusalOf({ message, reply }: ApiError): Reply["error"] {
  return { message, status: reply };
}

export async function requireNone(judging: Promise<Problem[]> | undefined): Promise<void> {
  const problems = (await judging) ?? [];
  if (problems.length > 0) throw new Failure(...problems);
}
