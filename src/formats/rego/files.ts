import { readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { reasonOf, UserError } from "../../util/errors.ts";

/** The files at and below these paths, each once, in order of name. Below them, names with a leading dot are left out. */
export function filesAt(paths: readonly string[], what: string): string[] {
  const seen = new Set<string>();
  const visit = (path: string): string[] => {
    let names: string[];
    try {
      const real = realpathSync(path);
      if (seen.has(real)) return [];
      seen.add(real);
      if (!statSync(path).isDirectory()) return [path];
      names = readdirSync(path).sort();
    } catch (error) {
      throw new UserError(`cannot read the ${what}: ${reasonOf(error)}`, { file: path });
    }
    return names.filter((name) => !name.startsWith(".")).flatMap((name) => visit(join(path, name)));
  };
  return paths.flatMap(visit);
}
