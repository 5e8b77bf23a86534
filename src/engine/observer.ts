import type { JsonMap } from "../data/json.ts";
import type { Client } from "../kube/client.ts";
import type { Check } from "../plan/checks.ts";
import type { Apply } from "../plan/plan.ts";

/** Hears of each operation of a case that succeeded. It never rejects. */
export interface OperationObserver {
  /** `stored` is the object as the server has it. A dry run or a refusal is not told. */
  wrote(operation: Apply, stored: JsonMap, client: Client): Promise<void>;
  held(checks: readonly Check[], client: Client): Promise<void>;
  /** A command that had to succeed, as it is written. */
  ran(command: string): void;
}
