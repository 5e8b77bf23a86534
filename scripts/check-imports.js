// Holds each folder of src/ to the imports that docs/architecture.md allows it.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import ts from "typescript";

const mayImport = {
  data: [],
  plan: [],
  record: [],
  process: [],
  kube: ["process"],
  checks: ["plan", "process"],
  formats: ["plan", "checks", "process", "console"],
  engine: ["plan", "record", "process", "kube", "checks", "console"],
  local: ["plan", "kube", "process"],
  console: ["plan", "kube", "process"],
  monitors: ["kube", "record"],
  history: ["record", "process"],
  select: ["history", "process"],
  distribute: ["kube", "record", "process"],
  report: ["record"],
};
mayImport.api = Object.keys(mayImport);
mayImport.cli = mayImport.api;

const root = process.argv[2] ?? "src";
const faults = [];
for (const file of readdirSync(root, { recursive: true }).filter((name) => name.endsWith(".ts"))) {
  const [folder, format] = file.split(sep);
  if (!Object.hasOwn(mayImport, folder)) {
    faults.push(`${join(root, file)}: ${folder} is not a known folder; say here what it may import`);
    continue;
  }
  const text = readFileSync(join(root, file), "utf8");
  for (const { fileName, pos } of ts.preProcessFile(text).importedFiles) {
    if (!fileName.startsWith(".") || fileName.endsWith("/package.json")) continue;
    const [target, targetFormat] = relative(root, join(root, dirname(file), fileName)).split(sep);
    const isOwn = target === folder && (folder !== "formats" || [format, "common"].includes(targetFormat));
    if (isOwn || target === "data" || mayImport[folder].includes(target)) continue;
    const line = text.slice(0, pos).split("\n").length;
    faults.push(`${join(root, file)}:${line}: ${folder} may not import ${fileName}`);
  }
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
