// Switches that plant bugs, to show what each looks like in a test's output. A real operator has no such file.
const bugs = ["wrong-image", "stale-status", "stuck-finalizer", "no-restore", "crash", "hot-loop", "leak"] as const;

const chosen = process.env.BUG;
if (chosen && !bugs.some((bug) => bug === chosen)) {
  console.error(`BUG is ${chosen}, which is not one of ${bugs.join(", ")}`);
  process.exit(2);
}

export const planted = (bug: (typeof bugs)[number]): boolean => bug === chosen;
