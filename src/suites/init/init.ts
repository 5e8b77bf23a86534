import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Warn } from "../../util/errors.ts";
import { orFail, UserError } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import { findController } from "./controller.ts";
import { findSamples } from "./project.ts";
import { configFile, scaffold } from "./scaffold.ts";

/** Returns the lines that say what was written. */
export function init(directory: string, places: { crdDir?: string; samples?: string }, warn: Warn): string[] {
  if (existsSync("kuttl-test.yaml"))
    throw new UserError(`kuttl-test.yaml is here, which ${configFile} would hide; "seatrial test" runs it as it is`);
  const { crdDir, crds, samples } = findSamples(places, warn);
  const files = scaffold(directory, crdDir, samples, findController(crds, warn));
  const taken = [...files.keys()].find((file) => existsSync(file));
  if (taken) throw new UserError(`${taken} exists, so nothing was written`);
  for (const [file, text] of files) {
    orFail(`cannot write ${file}`, () => {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text, { flag: "wx" });
    });
  }
  const next = `${count(samples.length, "case")}. Check the controllers in ${configFile}, then run: seatrial test --local`;
  return [...[...files.keys()].map((file) => `wrote ${file}`), "", next];
}
