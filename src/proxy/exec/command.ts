// A request to run a command in a pod, and what each of its streams is to carry.
import type { RequestInfo } from "../request-info.ts";

export interface ExecRequest {
  namespace: string;
  pod: string;
  /** Missing where the pod has only one. */
  container?: string;
  /** Its words, with a space between them. */
  command: string;
  stdin: boolean;
  stdout: boolean;
  stderr: boolean;
  tty: boolean;
}

export interface ExecResult {
  stdout: string;
  stderr: string;
  exitCode: number;
}

export function execRequestOf({ group, resource, namespace, name, parameters }: RequestInfo): ExecRequest | undefined {
  if (group !== "" || resource !== "pods/exec" || !namespace || !name) return undefined;
  const isSet = (option: string) => !/^(0|false)$/i.test(parameters.get(option) ?? "0");
  const tty = isSet("tty");
  return {
    ...{ namespace, pod: name, container: parameters.get("container") || undefined },
    command: parameters.getAll("command").join(" "),
    ...{ stdin: isSet("stdin"), stdout: isSet("stdout"), stderr: isSet("stderr") && !tty, tty },
  };
}

// Clients read a message into a buffer of this size.
const maxChunkBytes = 32 * 1024;

/** The chunks of each stream. A terminal has one output, and the error stream carries a Status. */
export function streamsOf(request: ExecRequest, { stdout, stderr, exitCode }: ExecResult) {
  const failure = {
    ...{ status: "Failure", reason: "NonZeroExitCode" },
    message: `command terminated with non-zero exit code: ${exitCode}`,
    details: { causes: [{ reason: "ExitCode", message: String(exitCode) }] },
  };
  return {
    stdout: request.stdout ? chunksOf(request.tty ? (stdout + stderr).replace(/\r?\n/g, "\r\n") : stdout) : [],
    stderr: request.stderr ? chunksOf(stderr) : [],
    error: chunksOf(JSON.stringify({ metadata: {}, ...(exitCode === 0 ? { status: "Success" } : failure) })),
  };
}

/** No chunk ends within a character, since Python's client decodes each by itself. */
function chunksOf(text: string): Uint8Array[] {
  const chunks: Uint8Array[] = [];
  for (let rest = text; rest !== ""; ) {
    const chunk = new Uint8Array(maxChunkBytes);
    const { read, written } = new TextEncoder().encodeInto(rest, chunk);
    chunks.push(chunk.subarray(0, written));
    rest = rest.slice(read);
  }
  return chunks;
}
