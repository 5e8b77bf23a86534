import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Findings } from "../../cli/findings.ts";
import { Screen } from "../../report/screen.ts";
import { oneLine } from "../../report/text.ts";
import { reasonOf, UserError } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import { findSamples } from "./project.ts";
import { configFile, scaffold } from "./scaffold.ts";

export function init(directory: string, flags: { crdDir?: string; samples?: string }): void {
  if (existsSync("kuttl-test.yaml"))
    throw new UserError(`kuttl-test.yaml is here, which ${configFile} would hide; "seatrial test" runs it as it is`);
  const findings = new Findings();
  const { crdDir, samples } = findSamples(flags, findings.warn);
  const files = scaffold(directory, crdDir, samples);
  const taken = [...files.keys()].find((file) => existsSync(file));
  if (taken) throw new UserError(`${taken} exists, so nothing was written`);
  for (const [file, text] of files) {
    try {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text, { flag: "wx" });
    } catch (error) {
      throw new UserError(`cannot write ${file}: ${reasonOf(error)}`);
    }
  }
  const screen = new Screen(process.stdout);
  findings.print(screen, findings.all());
  const next = `${count(samples.length, "case")}. Check the controllers in ${configFile}, then run: seatrial test --local`;
  screen.print([...[...files.keys()].map((file) => `wrote ${oneLine(file)}`), "", next]);
}
