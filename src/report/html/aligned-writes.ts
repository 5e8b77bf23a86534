// Sets the writes of a finding's two runs side by side, with like writes in one row.
import type { ExploredRun, ExploredWrite } from "../../record/exploration.ts";
import type { PageComparedStep, PageWrite, PageWriteRow } from "./model.ts";

// Aligning takes time and memory by the square of this.
export const maxWrites = 500;

export function comparedSteps(reference: ExploredRun | undefined, faulty: ExploredRun): PageComparedStep[] {
  const [theirs, own] = [reference?.steps ?? [], faulty.steps];
  const hasFault = own.some(({ writes }) => writes.some(({ isFault }) => isFault));
  const length = Math.max(theirs.length, own.length);
  return Array.from({ length }, (_, i) => {
    const [a, b] = [theirs[theirs.length - length + i], own[own.length - length + i]];
    // An update rightly writes other things than a creation does.
    const isAlike = a !== undefined && b !== undefined && (hasFault || a.name === b.name);
    const [left, right] = [a?.writes ?? [], b?.writes ?? []];
    const rows = aligned(left.slice(0, maxWrites), right.slice(0, maxWrites));
    const leftOut = Math.max(left.length - maxWrites, 0) + Math.max(right.length - maxWrites, 0);
    return { reference: a?.name, faulty: b?.name, rows: isAlike ? marked(rows, left, right) : rows, leftOut };
  });
}

const isRefused = ({ code }: ExploredWrite) => code !== undefined && (code === 0 || code >= 400);
const pathsOf = ({ changes = [] }: ExploredWrite) => changes.map(({ path }) => path).join();

/** Of several writes with one text, the pair with the same outcome and fields is the best. */
function likeness(a: ExploredWrite, b: ExploredWrite): number {
  if (a.isFault || b.isFault || a.text !== b.text) return 0;
  return 4 + Number(isRefused(a) === isRefused(b)) + Number(pathsOf(a) === pathsOf(b));
}

function pageWrite(write: ExploredWrite): PageWrite {
  const { ms, text, code, message, changes = [], count = 1, matters = false } = write;
  const answer = code === 0 ? "no answer" : isRefused(write) ? `${code}` : undefined;
  return { ms, text, count, matters, changes, message, refusal: answer };
}

/** A longest common subsequence, by weight. */
function aligned(left: ExploredWrite[], right: ExploredWrite[]): PageWriteRow[] {
  const width = right.length + 1;
  const scores = new Uint16Array((left.length + 1) * width);
  const best = (i: number, j: number) => scores[i * width + j] as number;
  for (const [i, a] of [...left.entries()].reverse()) {
    for (let j = right.length - 1; j >= 0; j--) {
      const paired = likeness(a, right[j] as ExploredWrite) + best(i + 1, j + 1);
      scores[i * width + j] = Math.max(paired, best(i + 1, j), best(i, j + 1));
    }
  }
  const rows: PageWriteRow[] = [];
  for (let [i, j] = [0, 0]; i < left.length || j < right.length; ) {
    const [a, b] = [left[i], right[j]];
    const isPair = a && b && likeness(a, b) > 0 && best(i, j) === likeness(a, b) + best(i + 1, j + 1);
    const takesLeft = isPair || (a && !b?.isFault && best(i, j) === best(i + 1, j));
    const takesRight = isPair || !takesLeft;
    rows.push({
      reference: takesLeft && a ? pageWrite(a) : undefined,
      faulty: takesRight && b ? pageWrite(b) : undefined,
      mark: (takesRight ? b : a)?.isFault ? "fault" : undefined,
    });
    if (takesLeft) i++;
    if (takesRight) j++;
  }
  return rows;
}

/** A write without a partner has only moved if the other run has as many like it. */
function marked(rows: PageWriteRow[], left: ExploredWrite[], right: ExploredWrite[]): PageWriteRow[] {
  const surplus = new Map<string, number>();
  const add = (text: string, by: number) => surplus.set(text, (surplus.get(text) ?? 0) + by);
  for (const { text } of left) add(text, 1);
  for (const { text } of right) add(text, -1);
  return rows.map((row) => {
    const { reference, faulty } = row;
    if (row.mark) return row;
    if (reference && faulty) return faulty.refusal && !reference.refusal ? { ...row, mark: "failed" } : row;
    const [{ text }, sign] = reference ? [reference, 1] : [faulty as PageWrite, -1];
    if ((surplus.get(text) ?? 0) * sign <= 0) return { ...row, mark: "moved" };
    add(text, -sign);
    return { ...row, mark: reference ? "missing" : "extra" };
  });
}
