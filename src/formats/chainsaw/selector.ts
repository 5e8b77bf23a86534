// `--selector`: Kubernetes' label queries.
import { UserError } from "../../util/errors.ts";

type Labels = Record<string, string>;

const requirement = /^(!)?\s*([\w./-]+)(?:\s*(==?|!=|<|>)\s*([\w.-]*)|\s+(in|notin)\s*\(([\w\s.,-]*)\))?$/;
const betweenCommas = /(?<=^|,)(?:[^,(]+|\([^)]*\)?)*/g;

export function parseSelector(text: string): (labels: Labels) => boolean {
  const tests = (text.trim() === "" ? [] : (text.match(betweenCommas) ?? [])).map((written) => {
    const [, not, key, comparison, value = "", membership, list = ""] = requirement.exec(written.trim()) ?? [];
    const operator = comparison ?? membership;
    const isOrdering = operator === "<" || operator === ">";
    if (key === undefined || (not && operator) || (isOrdering && !/^\d+$/.test(value))) {
      throw new UserError(
        `${JSON.stringify(written)} is not a label query, such as tier=web, !slow or os in (linux,mac)`,
      );
    }
    const values = membership ? list.split(",").map((item) => item.trim()) : [value];
    return (labels: Labels) => {
      const found = Object.hasOwn(labels, key) ? labels[key] : undefined;
      if (!operator) return (found === undefined) === (not !== undefined);
      if (isOrdering)
        return (
          /^[-+]?\d+$/.test(found ?? "") && Math.sign(Number(found) - Number(value)) === (operator === "<" ? -1 : 1)
        );
      return (found !== undefined && values.includes(found)) !== (operator === "!=" || operator === "notin");
    };
  });
  return (labels) => tests.every((holds) => holds(labels));
}
