// A run's Go coverage as the text that `go tool cover` and Codecov read, and in figures.
import type { GoCoverage } from "../../record/coverage.ts";
import { groupBy, sum } from "../../util/collections.ts";

export function coverProfile({ mode, files }: GoCoverage): string {
  const lines = files.flatMap(({ name, blocks }) =>
    blocks.map(([line, column, endLine, endColumn, statements, count]) => {
      return `${name}:${line}.${column},${endLine}.${endColumn} ${statements} ${count}\n`;
    }),
  );
  return `mode: ${mode}\n${lines.join("")}`;
}

export function statementFigures(files: GoCoverage["files"]): string {
  const blocks = files.flatMap((file) => file.blocks);
  const [total, reached] = [sum(blocks.map((one) => one[4])), sum(blocks.map((one) => (one[5] > 0 ? one[4] : 0)))];
  return `${reached}/${total} statements reached (${((100 * reached) / (total || 1)).toFixed(1)}%)`;
}

export function packageFigures({ files }: GoCoverage): [name: string, figures: string][] {
  const packages = groupBy(files, ({ name }) => name.replace(/\/[^/]*$/, ""));
  return [...packages].map(([name, own]) => [name, statementFigures(own)]);
}
