import { existsSync, readdirSync } from "node:fs";

/** The config file of this name in the working directory, however its letters, dashes and ending are spelt. */
export function findConfig(stem: string): string | undefined {
  const pattern = new RegExp(`^${stem.replace(".", "\\.").replace("-", "[-_]")}\\.ya?ml$`, "i");
  const usual = `${stem}.yaml`;
  return existsSync(usual)
    ? usual
    : readdirSync(".")
        .sort()
        .find((name) => pattern.test(name));
}
