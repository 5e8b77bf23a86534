// Modules as a bundle for opa, which is the one way to give it both versions of Rego's syntax at once.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Problem } from "../../data/problem.ts";
import { formatSource, type Source } from "../../util/errors.ts";
import { likelySyntax, type Module, packageOf, sourceAt } from "./module.ts";

export interface CompileError {
  module: Module;
  row: number;
  isSyntax: boolean;
  problem: Problem;
}

const fileName = (index: number) => `module-${index}.rego`;

export class Bundle {
  constructor(
    readonly directory: string,
    private readonly modules: readonly Module[],
  ) {}

  write(): void {
    mkdirSync(this.directory, { recursive: true });
    const packages = new Set<string>();
    const versions: Record<string, number> = {};
    this.modules.forEach((module, i) => {
      const own = packageOf(module);
      const name = own ?? `seatrial.check${i}`;
      // On the same line, so that opa's line numbers match the text's.
      writeFileSync(join(this.directory, fileName(i)), own ? module.text : `package ${name} ${module.text}`);
      packages.add(name.replaceAll(".", "/"));
      module.syntax ??= likelySyntax(module);
      versions[`/${fileName(i)}`] = module.syntax;
    });
    // The store takes no writes under a root, and roots may not overlap.
    const roots = [...packages].filter((path) => ![...packages].some((outer) => path.startsWith(`${outer}/`)));
    const manifest = { roots, rego_version: 1, file_rego_versions: versions };
    writeFileSync(join(this.directory, ".manifest"), JSON.stringify(manifest));
  }

  /** By the path that opa knows it under. */
  moduleAt(path: string | undefined): Module | undefined {
    return this.modules[Number(/module-(\d+)\.rego$/.exec(path ?? "")?.[1])];
  }

  sourceOf(path: string | undefined, row: number): Source | undefined {
    const module = this.moduleAt(path);
    return module && sourceAt(module, row);
  }

  /** Replaces the bundle's file names and lines with the user's. */
  translate(text: string): string {
    return text
      .replaceAll(`${this.directory}/`, "")
      .replace(/(?<!\S)\S*?(module-\d+\.rego):(\d+)/g, (whole, path, row) => {
        const source = this.sourceOf(path, Number(row));
        return source ? formatSource(source) : whole;
      })
      .replace(/\b(data\.)?seatrial\.check\d+\./g, "");
  }

  /** The errors in what opa printed as it refused the bundle. Indented lines belong to the error above them. */
  errorsIn(output: string): CompileError[] {
    const found = output.matchAll(/(module-\d+\.rego):(\d+): (rego_\w+): (.*)((?:\n\t.*)*)/g);
    const errors = new Map<string, CompileError>();
    for (const [, path, line, code, message = "", details = ""] of found) {
      const module = this.moduleAt(path);
      if (!module) continue;
      const isSyntax = code === "rego_parse_error";
      // An error at the end of the text belongs to its last line.
      const row = Math.min(Number(line), module.text.trimEnd().split("\n").length);
      const start = isSyntax ? (module.whenUnparsable ?? "invalid Rego") : "the Rego does not compile";
      // A syntax error's details quote the line, with our package clause in it.
      const indented = this.translate(details).trim();
      const notes = isSyntax || !details ? undefined : indented.split(/(?<!\s)\s*\n\t/);
      const problem = { message: `${start}: ${this.translate(message)}`, source: sourceAt(module, row), notes };
      // Later syntax errors in a module mostly follow from the first.
      const key = isSyntax ? `${path}` : `${path} ${row} ${message}`;
      if (!errors.has(key)) errors.set(key, { module, row, isSyntax, problem });
    }
    return [...errors.values()];
  }
}
