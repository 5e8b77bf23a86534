// Runs the kind CLI for one cluster, and tracks whether that cluster is ours to delete.
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { describeFailure, type ProcessOptions, runForStdout } from "../process/child.ts";
import { privateDirectory, undoIfAbandoned } from "../process/reaper.ts";
import { messageOf, UserError } from "../util/errors.ts";
import { saveEngineImage } from "./engine-images.ts";

export interface KindCliOptions {
  name: string;
  /** As kuttl's: 0 hides kind's output, and N shows kind's level N - 1. */
  verbosity: number;
  artifactsDir: string;
  onProgress?(text: string): void;
  signal?: AbortSignal;
}

const minute = 60_000;

// kind prints the first once it has found the name free, just before it makes the nodes. The second is the
// container engine's answer when another cluster took the name in between.
const makingNodes = /Preparing nodes/;
const nameWasTaken = /already exist for a cluster with the name|name .* is already (in use|used)/;

export class KindCli {
  /** Set while there are nodes that we made. */
  #disown?: () => void;

  constructor(
    private readonly binary: string,
    private readonly options: KindCliOptions,
  ) {}

  async exists(): Promise<boolean> {
    const names = await this.#run(["get", "clusters"], { signal: this.options.signal, timeoutMs: minute });
    return names.split(/\s+/).includes(this.options.name);
  }

  async create(kubeconfig: string, config: string | undefined): Promise<void> {
    const { name, signal } = this.options;
    const args = ["create", "cluster", "--name", name, "--kubeconfig", kubeconfig, "--retain"];
    let recent = "";
    let wasTaken = false;
    await this.#run(config ? [...args, "--config", config] : args, {
      signal,
      onOutput: (text) => {
        recent = recent.slice(-500) + text;
        wasTaken ||= nameWasTaken.test(recent);
        if (wasTaken) this.release();
        else if (makingNodes.test(recent)) this.#own();
      },
    });
    this.#own();
  }

  async load(image: string): Promise<void> {
    const { name, onProgress, signal } = this.options;
    // `kind load docker-image` runs docker, whatever engine the nodes are in.
    const folder = privateDirectory("kind-image");
    const archive = join(folder, "image.tar");
    try {
      const engine = await saveEngineImage(image, archive, signal);
      onProgress?.(`Loading the image ${image} from ${engine}`);
      await this.#run(["load", "image-archive", "--name", name, archive], { signal });
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  get isOurs(): boolean {
    return this.#disown !== undefined;
  }

  async exportLogs(): Promise<void> {
    const { name, artifactsDir, onProgress } = this.options;
    const directory = resolve(artifactsDir, `kind-logs-${Math.floor(Date.now() / 1000)}`);
    onProgress?.(`Saving the cluster's logs in ${directory}`);
    await this.#run(["export", "logs", "--name", name, directory], { timeoutMs: 2 * minute }).catch((error) =>
      onProgress?.(`Cannot save the cluster's logs: ${messageOf(error)}`),
    );
  }

  /** If this fails, the reaper tries once more when the run ends. */
  async delete(): Promise<void> {
    if (!this.isOurs) return;
    await this.#run(this.#deleteArgs(), { timeoutMs: 5 * minute });
    this.release();
  }

  release(): void {
    this.#disown?.();
    this.#disown = undefined;
  }

  #own(): void {
    this.#disown ??= undoIfAbandoned([this.binary, ...this.#deleteArgs()]);
  }

  // Without --kubeconfig, kind would edit the user's.
  #deleteArgs(): string[] {
    const scratch = join(privateDirectory("kind-delete"), "kubeconfig");
    return ["delete", "cluster", "--name", this.options.name, "--kubeconfig", scratch];
  }

  async #run(args: string[], options: ProcessOptions): Promise<string> {
    const { verbosity, onProgress } = this.options;
    let partial = "";
    const result = await runForStdout(this.binary, verbosity > 1 ? [`--verbosity=${verbosity - 1}`, ...args] : args, {
      ...options,
      // With podman, the nodes are kind's descendants. Only `kind delete` may end them.
      keepsDescendants: true,
      onOutput(text, stream) {
        options.onOutput?.(text, stream);
        if (verbosity < 1) return;
        const lines = (partial + text).split("\n");
        partial = lines.pop() ?? "";
        for (const line of lines) if (line.trim()) onProgress?.(line);
      },
    });
    if (result.code === 0) return result.stdout;
    // When verbose, kind follows the cause with a stack trace that would push it out of the message.
    const output = result.output.replace(/^Stack Trace:.*/ms, "");
    throw new UserError(describeFailure(`kind ${args[0]} ${args[1]}`, { ...result, output }));
  }
}
