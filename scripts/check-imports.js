// Holds each folder of src/ to the imports that docs/architecture.md allows it, and rejects import cycles.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import ts from "typescript";

const everywhere = ["util", "data"];
const mayImport = {
  util: [],
  data: [],
  languages: [],
  plan: [],
  record: [],
  process: [],
  kube: ["process", "languages"],
  proxy: ["kube", "record", "local", "plan"],
  diagnose: ["proxy", "kube", "record"],
  checks: ["plan", "process", "languages"],
  console: ["plan", "kube", "process", "record", "languages"],
  monitors: ["kube", "record", "diagnose"],
  formats: ["plan", "checks", "process", "console", "languages", "monitors"],
  engine: ["plan", "record", "process", "kube", "checks", "console", "languages", "diagnose"],
  local: ["plan", "kube", "process", "languages"],
  history: ["record", "process"],
  select: ["history", "process", "record", "languages"],
  coverage: ["plan", "record", "kube", "languages"],
  report: ["record", "plan", "coverage", "diagnose"],
  suites: ["formats", "plan", "checks", "process", "console", "record", "kube", "languages"],
  config: ["suites", "formats", "plan", "console", "monitors", "history", "select", "report"],
  operator: ["config", "record", "plan", "kube", "process", "local", "languages", "formats"],
  doctor: ["local", "operator", "process"],
  leftovers: ["config", "engine", "kube", "local", "formats"],
};
mayImport.runner = Object.keys(mayImport);
mayImport.lint = [...mayImport.runner, "runner"];
mayImport.distribute = mayImport.lint;
mayImport.explore = [...mayImport.lint, "lint"];
mayImport.api = Object.keys(mayImport);
mayImport.cli = mayImport.api;
const onlyIn = { commander: "cli" };

const root = process.argv[2] ?? "src";
const faults = [];
const graph = new Map();
for (const file of readdirSync(root, { recursive: true }).filter((name) => name.endsWith(".ts"))) {
  const [folder, format] = file.split(sep);
  if (!Object.hasOwn(mayImport, folder)) {
    faults.push(`${join(root, file)}: ${folder} is not a known folder; say here what it may import`);
    continue;
  }
  const text = readFileSync(join(root, file), "utf8");
  graph.set(file, []);
  for (const { fileName, pos } of ts.preProcessFile(text).importedFiles) {
    const refuse = () =>
      faults.push(`${join(root, file)}:${text.slice(0, pos).split("\n").length}: ${folder} may not import ${fileName}`);
    if (Object.hasOwn(onlyIn, fileName) && onlyIn[fileName] !== folder) refuse();
    if (!fileName.startsWith(".") || fileName.endsWith("/package.json")) continue;
    const imported = relative(root, join(root, dirname(file), fileName));
    graph.get(file).push(imported);
    const [target, targetFormat] = imported.split(sep);
    const isOwn = target === folder && (folder !== "formats" || [format, "common"].includes(targetFormat));
    if (!isOwn && !everywhere.includes(target) && !mayImport[folder].includes(target)) refuse();
  }
}

// Type imports and dynamic imports count too: a cycle of any kind means that two files share one job.
const done = new Set();
function visit(file, path) {
  if (path.includes(file)) faults.push(`import cycle: ${[...path.slice(path.indexOf(file)), file].join(" -> ")}`);
  if (path.includes(file) || done.has(file)) return;
  for (const next of new Set(graph.get(file))) visit(next, [...path, file]);
  done.add(file);
}
for (const file of graph.keys()) visit(file, []);

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
