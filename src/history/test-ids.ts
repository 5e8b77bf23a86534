// The ids of Go's tests and Ginkgo's specs, which hold all that their runners need to be told.

export interface Spec {
  /** Of its package, from the repository's root. The root itself is `.`. */
  folder: string;
  /** The suite's description, which Ginkgo puts before the text when it filters. */
  suite: string;
  /** The texts of its containers and its own, without labels. */
  text: string;
}

const separator = " › ";

/** A JUnit report loses control characters and trailing spaces, so no id has them. */
export function specId({ folder, suite, text }: Spec): string {
  return [folder, suite, text.trimEnd()].join(separator).replace(/(?![\t\n\r])\p{Cc}/gu, "\uFFFD");
}

export function parseSpecId(id: string): Spec | undefined {
  if (!id.includes(separator)) return undefined;
  const [folder = "", suite = "", ...text] = id.split(separator);
  return text.length > 0 ? { folder, suite, text: text.join(separator) } : undefined;
}

/** What a JUnit name may be without its labels and two kinds of version constraint, longest first. */
export function withoutLabels(name: string): string[] {
  const texts = [name];
  for (let rest = name; texts.length <= 4 && rest.endsWith("]") && rest.includes(" ["); texts.push(rest)) {
    rest = rest.slice(0, rest.lastIndexOf(" ["));
  }
  return texts;
}

/** The nodes that Ginkgo reports as if they were specs, as a pattern. */
export const suiteNode = String.raw`\[(?:(?:Synchronized|Report)?(?:Before|After)Suite|Defer\w+ \(Suite\))\]`;

/** What go-junit-report and gotestsum call a package's own failure, as a pattern. */
export const packageFailure = String.raw`(?:\[\w+ failed\]|Failure|TestMain)`;

/** Splits `example.com/shop.TestCart`. A subtest is left off. */
export function parseGoId(id: string): { inPackage: string; name: string } | undefined {
  const [, inPackage, name] = /^(\S+?)\.((?:Test|Example|Fuzz|Benchmark)[\p{L}\p{N}_]*)(?:\/\S*)?$/u.exec(id) ?? [];
  return inPackage && name ? { inPackage, name } : undefined;
}
