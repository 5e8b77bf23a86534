// The arguments of `test` in a pod.
import { isAbsolute, relative } from "node:path";
import type { Cargo } from "../../distribute/pod.ts";
import { sensitiveName } from "../../record/secret-forms.ts";
import type { Order } from "./order.ts";
import { podGroup } from "./register.ts";

// These have done their work by the time that a pod starts, or will do it here. Some of --kube-* are credentials.
const groupsForHere = new Set([podGroup, "Cluster:", "Output:", "History and selection:"]);
const flagsForHere = /^--(no-)?(last-failed|report-format|report-path|(no-)?color|kube-.*)$/;
const pathFlags = new Set(["--config", "--crd-dir", "--sample"]);
const valueFlags = new Set(["--template-var", "--set", "--set-string"]);

const holdsCredentials = (word: string) => /^\w[\w+]*:\/\/([^/]*@|[^#]*\?)/.test(word);
const namesSecret = (text = "") => (text.match(/[^,=]*=/g) ?? []).some((name) => sensitiveName.test(name));
const asCsvField = (text: string) => (/[,"]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

export function podWords({ directories, flags, given, suites, fields }: Order): Pick<Cargo, "words" | "secretWords"> {
  // The suite lies elsewhere in the pod, but the same way from the working directory.
  const moves = (path: string) => isAbsolute(path) && !flags.suiteInImage;
  const inPod = (path: string) => (moves(path) ? relative(".", path) || "." : path).replace(/^-/, "./-");
  const lists = {
    "--manifest-dir": flags.manifestDir ?? (fields.manifestDirs?.some(moves) ? fields.manifestDirs : []),
    "--test-dir": flags.testDir ?? [],
    "--values": flags.values ?? [],
  };
  const passed = given.flatMap(({ option, words: [flag = "", ...values] }) => {
    if (!option || flagsForHere.test(flag) || flag in lists) return [];
    if (groupsForHere.has(option.helpGroupHeading ?? "") && flag !== "--verbose") return [];
    return [[flag, ...(pathFlags.has(flag) ? values.map(inPod) : values)]];
  });
  const overrides = [
    ...Object.entries(lists).flatMap(([flag, paths]) => paths.flatMap((path) => [flag, asCsvField(inPod(path))])),
    ...(!flags.crdDir && fields.crdDir && moves(fields.crdDir) ? ["--crd-dir", inPod(fields.crdDir)] : []),
    // A config file is often written for a cluster of its own, and this run has been given one.
    ...(fields.local || !suites ? ["--local=false"] : []),
    ...(fields.startKIND || !suites ? ["--start-kind=false"] : []),
    ...(fields.startControlPlane || !suites ? ["--start-control-plane=false"] : []),
    ...(fields.attachControlPlaneOutput ? ["--attach-control-plane-output=false"] : []),
  ];
  const operands = (directories.length > 0 || !fields.testDirs?.some(moves) ? directories : fields.testDirs).map(inPod);
  // Their order counts, so those of a kind stay together.
  const values = passed.filter(([flag = ""]) => valueFlags.has(flag));
  const kinds = [
    { words: operands, isSecret: operands.some(holdsCredentials) },
    { words: passed.filter((words) => !values.includes(words)).flat(), isSecret: false },
    { words: values.flat(), isSecret: values.some(([, text]) => namesSecret(text)) },
    { words: overrides, isSecret: overrides.some(holdsCredentials) },
  ];
  return {
    words: kinds.flatMap(({ words, isSecret }) => (isSecret ? [] : words)),
    secretWords: kinds.flatMap(({ words, isSecret }) => (isSecret ? words : [])),
  };
}
