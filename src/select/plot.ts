// The recall curves of a replay, for a terminal and as a picture.
import type { Evaluation } from "./evaluate.ts";

const marks = ["#", "f", "r", "p", "."];
const colors = ["#0072b2", "#d55e00", "#e69f00", "#009e73", "#888888"];

export function textPlot({ rankers }: Evaluation): string[] {
  const [rows, columns] = [10, 50];
  const grid = Array.from({ length: rows + 1 }, () => new Array<string>(columns + 1).fill(" "));
  for (const [i, { runsCaught }] of [...rankers.entries()].reverse()) {
    for (let column = 0; column <= columns; column++) {
      const row = grid[rows - Math.round(rows * (runsCaught[(100 * column) / columns] ?? 0))];
      if (row) row[column] = marks[i] ?? "?";
    }
  }
  const ticks = [0, 20, 40, 60, 80, 100].map((percent) => `${percent}%`.padEnd(10));
  return [
    "Failing runs caught",
    ...grid.map((row, i) => `${i % 2 === 0 ? `${100 - 10 * i}%`.padStart(5) : "     "} |${row.join("").trimEnd()}`),
    `      +${"-".repeat(columns + 1)}`,
    `       ${ticks.join("").trimEnd()} of tests run`,
    `       ${rankers.map(({ name }, i) => `${marks[i]} ${name}`).join("   ")}`,
  ];
}

export function svgPlot({ rankers, scoredRuns }: Evaluation): string {
  const text = (x: number, y: number, words: string, anchor = "middle") =>
    `<text x="${x}" y="${y}" text-anchor="${anchor}">${words}</text>`;
  const panel = (left: number, title: string, curve: "runsCaught" | "failureRecall") => {
    const x = (percent: number) => left + 3.2 * percent;
    const y = (share: number) => Number((340 - 300 * share).toFixed(1));
    const grid = [0, 20, 40, 60, 80, 100].flatMap((tick) => [
      `<path d="M${x(0)} ${y(tick / 100)}H${x(100)}M${x(tick)} ${y(0)}V${y(1)}" stroke="#ddd"/>`,
      text(x(tick), 358, `${tick}%`),
      text(left - 6, y(tick / 100) + 4, `${tick}%`, "end"),
    ]);
    const curves = rankers.map((ranker, i) => {
      const points = ranker[curve].map((share, percent) => `${x(percent).toFixed(1)},${y(share)}`).join(" ");
      return `<polyline points="${points}" fill="none" stroke="${colors[i]}" stroke-width="${i === 0 ? 3 : 1.5}"/>`;
    });
    return [...grid, ...curves.reverse(), text(x(50), 26, title), text(x(50), 378, "tests run")];
  };
  const legend = rankers.flatMap(({ name, apfd }, i) => [
    `<path d="M810 ${56 + 22 * i}h20" stroke="${colors[i]}" stroke-width="3"/>`,
    text(838, 60 + 22 * i, `${name} (APFD ${apfd.toFixed(3)})`, "start"),
  ]);
  return [
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1100 390" font-family="sans-serif" font-size="13">',
    `<title>Recall over ${scoredRuns} failing runs</title>`,
    '<rect width="1100" height="390" fill="white"/>',
    ...panel(55, `Failing runs caught, of ${scoredRuns}`, "runsCaught"),
    ...panel(455, "Failures caught", "failureRecall"),
    ...legend,
    "</svg>\n",
  ].join("\n");
}
