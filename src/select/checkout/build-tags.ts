// Go's build constraints: the tags that a file needs on this machine.
import type { Checkout } from "./checkout.ts";

const systems = "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows";
const processors = "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm";
const platforms = new Set(`${systems} ${processors}`.split(" "));
const here = [process.platform, process.arch === "x64" ? "amd64" : process.arch, "unix", "gc", "cgo"];
const isSet = (tag: string) => here.includes(tag) || /^go1\.\d+$/.test(tag);
const maxTokens = 200;

function constraintOf(path: string, checkout: Checkout): string[] {
  const written =
    checkout
      .sources("go")
      .get(path)
      ?.constraint?.match(/[\w.]+|&&|\|\||[!()]/g) ?? [];
  const [, ...words] = path.replace(/^.*\/|(_test)?\.go$/g, "").split("_");
  const suffixes = platforms.has(words.at(-1) ?? "") ? words.slice(-2).filter((word) => platforms.has(word)) : [];
  const own = written.length > 0 && written.length <= maxTokens ? ["(", ...written, ")"] : ["gc"];
  return [...own, ...suffixes.flatMap((word) => ["&&", word])];
}

export function isBuilt(path: string, tags: readonly string[], checkout: Checkout): boolean {
  const tokens = constraintOf(path, checkout);
  const take = (token: string) => tokens[0] === token && tokens.shift() !== undefined;
  const or = (): boolean => {
    let value = and();
    while (take("||")) value = and() || value;
    return value;
  };
  const and = (): boolean => {
    let value = term();
    while (take("&&")) value = term() && value;
    return value;
  };
  const term = (): boolean => {
    const token = tokens.shift() ?? "";
    if (token === "!") return !term();
    if (token !== "(") return isSet(token) || tags.includes(token);
    const value = or();
    take(")");
    return value;
  };
  return or();
}

/** Nothing if no tags build the file here. */
export function tagsFor(path: string, checkout: Checkout): string[] | undefined {
  const named = constraintOf(path, checkout).filter(
    (token, i, all) => /^\w/.test(token) && all[i - 1] !== "!" && !platforms.has(token) && token !== "ignore",
  );
  const own = named.filter((tag) => !isSet(tag));
  return [[], ...own.map((tag) => [tag]), own].find((tags) => isBuilt(path, tags, checkout));
}

/** Those of GOFLAGS, which a flag on the command line would replace. */
export const tagsOfEnvironment = (): string[] =>
  /(?:^|\s)--?tags=(\S+)/.exec(process.env.GOFLAGS ?? "")?.[1]?.split(",") ?? [];
