// Which files --watch follows, and what a change to each calls for.
import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { RunConfig } from "../../config/run-config.ts";
import { findConfig } from "../../formats/common/config-file.ts";
import { similarEntry } from "../../formats/common/files.ts";
import { kustomizationAt, kustomizeInputs } from "../../formats/common/kustomize.ts";
import type { Controller } from "../../plan/controllers.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { type Source, UserError, type Warn } from "../../util/errors.ts";
import { hasSetUpCommands } from "../load.ts";
import { askGit, projectOf } from "./git.ts";
import { isCode } from "./outputs.ts";
import { isBinary, isInside, type Roots } from "./tree.ts";

const configNames = ["seatrial", "kuttl-test", ".chainsaw"];
const isCompiled = (file: string) => /(?<!_test|\.test)\.(go|rs|ts|java|kt)$/.test(file);
const isFile = (path: string) => existsSync(path) && statSync(path).isFile();
const resolveAll = (paths: (string | undefined)[]) => [
  ...new Set(paths.flatMap((path) => (path ? resolve(path) : []))),
];

export class Inputs {
  /** The config, and the manifests that it names. */
  #setUp: string[] = [];
  #sources: Roots = { named: [], projects: [] };
  /** The programs of controllers without a build. */
  #programs: { name: string; file: string; source: Source }[] = [];
  /** The files that `sources` lists, and programs that somebody else builds. */
  #ownFiles: string[] = [];
  #testFolders: string[] = [];
  readonly #caseFolders = new Set<string>();
  /** By the case's folder. */
  readonly #filesRead = new Map<string, Set<string>>();

  get roots(): Roots {
    // A test folder that holds the whole project holds its build's output too.
    const isProject = (folder: string) => isInside(process.cwd(), folder);
    return {
      named: [...this.#setUp, ...this.#sources.named, ...this.#testFolders.filter((folder) => !isProject(folder))],
      projects: resolveAll([...this.#sources.projects, ...this.#testFolders.filter(isProject)]),
    };
  }

  /** What can be known even of a config whose controllers do not load. */
  readConfig({ sources, controllers, monitors, cluster }: RunConfig): void {
    const files = [...configNames.flatMap((name) => [`${name}.yaml`, findConfig(name)]), controllers?.positions?.file];
    if (cluster.type === "local") files.push(...(cluster.images?.filter(isFile) ?? []));
    const folders: string[] = [];
    for (const source of sources) {
      if (source.type === "kuttl") {
        const { crdDir, manifestsDir, manifestDirs = [], testDirs = [] } = source.fields;
        files.push(source.positions?.file, source.sample, ...withBases([crdDir, manifestsDir, ...manifestDirs]));
        folders.push(...testDirs);
      } else if (source.type === "chainsaw") {
        files.push(source.file, ...(source.values ?? []));
        folders.push(...source.division.chainsawDirs);
      }
    }
    this.#setUp = resolveAll([...files, monitors?.positions?.file]);
    this.#testFolders = resolveAll(folders);
  }

  async readControllers(config: RunConfig, controllers: Controller[], warn: Warn): Promise<void> {
    const named = withBases(controllers.flatMap(({ rbac, webhooks }) => [rbac?.path, webhooks?.manifests?.path]));
    this.#setUp = resolveAll([...this.#setUp, ...named]);
    const given = controllers.flatMap(({ sources = [] }) => sources);
    const paths = given.map(({ path }) => resolve(path));
    const sources = { named: paths.filter((path) => !existsSync(path) || isFile(path)), projects: [] as string[] };
    sources.projects.push(...paths.filter((path) => !sources.named.includes(path)));
    const mayBuild = hasSetUpCommands(config);
    this.#programs = [];
    if (mayBuild && controllers.length === 0) sources.projects.push(await projectOf("."));
    for (const { name, build, directory, source, sources: own } of controllers) {
      const program = build ? [] : await builtFiles(config, name, directory);
      this.#programs.push(...program.slice(0, 1).map((file) => ({ name, file, source })));
      // What a set-up command bundles would look like a save.
      sources.named.push(...(mayBuild ? program.filter(isBinary) : program));
      if (program[0] && !mayBuild && !own) {
        const file = relative(".", program[0]);
        warn(`the controller ${name} has no build, so --watch follows ${file} and not its sources`, source);
      } else if (!own) sources.projects.push(await projectOf("."), await projectOf(directory));
    }
    this.#sources = sources;
    this.#ownFiles = mayBuild ? paths : sources.named;
    const missing = given.find(({ path }) => !existsSync(path));
    if (!missing) return;
    const hint = missing.path.includes("*") ? "; name files and folders, not patterns" : similarEntry(missing.path);
    throw new UserError(`there is no ${missing.path} to follow${hint}`, missing.source);
  }

  /** After the set-up, whose commands may have built a controller, or may have nothing to do with it. */
  requireRebuilt(saved: string[]): void {
    const timeOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const code = saved.filter((file) => isCompiled(file) && !this.isInTestFolder(file));
    for (const { name, file, source } of this.#programs) {
      const newer = code.find((one) => timeOf(one) > timeOf(file));
      if (!newer) continue;
      const [program, edited] = [file, newer].map((path) => relative(".", path));
      throw new UserError(`${program} is older than ${edited}; give the controller ${name} a build`, source);
    }
  }

  noteCases(entries: CaseEntry[]): void {
    for (const { directory } of entries) this.#caseFolders.add(resolve(directory));
  }

  noteRead({ directory }: CaseEntry, files: string[]): void {
    this.#filesRead.set(resolve(directory), new Set(files));
  }

  isRead(file: string): boolean {
    return [...this.#filesRead.values()].some((files) => files.has(file));
  }

  affects({ directory }: CaseEntry, file: string): boolean {
    return isInside(file, resolve(directory)) || (this.#filesRead.get(resolve(directory))?.has(file) ?? false);
  }

  /** Whether the file is an input beyond doubt. A program that the set-up may build is not. */
  isNamed(file: string): boolean {
    return this.#isSetUp(file) || this.isRead(file) || this.#ownFiles.includes(file);
  }

  #isSetUp(file: string): boolean {
    return this.#setUp.some((path) => isInside(file, path));
  }

  isInTestFolder(file: string): boolean {
    return this.#testFolders.some((folder) => isInside(file, folder));
  }

  /** Whether the controllers or the set-up may depend on the file, and not only cases. */
  needsRestart(file: string): boolean {
    if (this.#isSetUp(file)) return true;
    const roots = [...this.#sources.named, ...this.#sources.projects].filter((root) => isInside(file, root));
    if (roots.length === 0) return false;
    // A case may lie in a folder of code.
    if (isCode(file) && !file.endsWith(".sh") && !this.isRead(file)) return true;
    if (this.isRead(file) && this.isInTestFolder(file)) return false;
    for (let folder = dirname(file); roots.every((root) => folder !== root && isInside(folder, root)); ) {
      if (this.#caseFolders.has(folder)) return false;
      folder = dirname(folder);
    }
    return true;
  }
}

function withBases(paths: (string | undefined)[]): string[] {
  return resolveAll(paths).flatMap((path) => {
    const kustomization = kustomizationAt(path);
    return kustomization ? [path, ...kustomizeInputs(kustomization)] : path;
  });
}

/** What a controller runs, if somebody else builds that. A run after a save of its sources would test the old program. */
async function builtFiles({ controllers }: RunConfig, name: string, directory: string): Promise<string[]> {
  const { command, script, args = [] } = controllers?.controllers?.find((one) => one.name === name) ?? {};
  const [program = "", ...words] = [command ?? script ?? "", ...args]
    .join(" ")
    .trim()
    .split(/[\s"';]+/)
    .filter(Boolean);
  const project = await projectOf(directory);
  const first = program.includes("/") ? resolve(directory, program) : resolve("bin", program);
  const files = [first, ...words.map((word) => resolve(directory, word))].filter(
    // These hold interpreters.
    (file) => isFile(file) && !/\/(node_modules|\.?venv)\//.test(file) && isInside(file, project),
  );
  const ignored = [
    ...((await askGit(project))?.ignored ?? ["dist", "target", "build"].map((one) => join(project, one))),
  ];
  const isBuilt = (file: string) => isBinary(file) || (isCode(file) && ignored.some((path) => isInside(file, path)));
  return files.some((file) => isCode(file) && !isBuilt(file)) ? [] : files.filter(isBuilt);
}
