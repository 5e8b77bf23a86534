// What a manifest and the program in its pods agree on. Printed manifests outlive releases, so this only ever grows.
import type { JsonMap } from "../data/json.ts";
import { sensitiveName } from "../record/secret-forms.ts";

/** A suite, ready to run in a pod. */
export interface Payload {
  image: string;
  args: string[];
  /** Variables of ours that may hold a password. */
  secrets: Record<string, string>;
  env: Record<string, string>;
  bundle: Buffer;
  /** The folder of the image to run from, if the bundle holds no files. */
  directory?: string;
}

export const podVariables = {
  /** A folder that holds the bundle in parts. */
  bundle: "SEATRIAL_POD_BUNDLE",
  /** A folder to write in. */
  work: "SEATRIAL_POD_WORK",
  directory: "SEATRIAL_POD_DIRECTORY",
  /** The run's config, if it may hold a password. Otherwise it is in the bundle. */
  config: "SEATRIAL_POD_CONFIG",
  /** Arguments of `test` that may hold a password, as a JSON list. */
  secretArgs: "SEATRIAL_POD_SECRET_WORDS",
  /** The names of the variables whose values must stay out of the record, with commas. */
  masked: "SEATRIAL_POD_MASKED",
  // The rest are only in a Job's pods.
  shards: "SEATRIAL_POD_SHARDS",
  name: "SEATRIAL_POD_NAME",
  namespace: "SEATRIAL_POD_NAMESPACE",
  job: "SEATRIAL_POD_JOB",
  jobUid: "SEATRIAL_POD_JOB_UID",
} as const;

/** Says that the pod was sent a config, in place of the arguments of `test`. An image too old for that refuses it. */
export const configArgument = "--run-config";

/** A part whose name ends in `.base64` is text. */
export const bundlePart = (index: number) => `suite-${String(index).padStart(3, "0")}`;
export const isBundlePart = (name: string) => /^suite-\d+(\.base64)?$/.test(name);

const workFolder = "/seatrial/work";
export const workVolume = { name: "seatrial-work", emptyDir: {} };

/** Kubernetes replaces `$(NAME)` and `$$` in arguments and values. */
const literally = (text: string) => text.replaceAll("$", () => "$$");

export const variables = (values: Record<string, string>): JsonMap[] =>
  Object.entries(values).map(([name, value]) => ({ name, value: literally(value) }));

export function containerFor({ image, args, env, directory }: Payload, bundleFolder: string) {
  const masked = Object.keys(env).filter((name) => sensitiveName.test(name));
  return {
    image,
    command: ["seatrial", "in-pod", "--"],
    args: args.map(literally),
    env: variables({
      HOME: workFolder,
      [podVariables.work]: workFolder,
      [podVariables.bundle]: bundleFolder,
      ...(masked.length > 0 ? { [podVariables.masked]: masked.join() } : {}),
      ...(directory === undefined ? {} : { [podVariables.directory]: directory }),
    }),
    volumeMounts: [{ name: workVolume.name, mountPath: workFolder }],
  };
}

export function inParts(bytes: Buffer, size: number): Buffer[] {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) => bytes.subarray(i * size, (i + 1) * size));
}
