// The text of each generated file, by its path.
import { commands } from "../../src/cli/commands.ts";
import { longName } from "../../src/cli/flags/flag.ts";
import { suiteGroups } from "../../src/cli/flags/groups.ts";
import { jsonSchemaNamed } from "../../src/config/json-schemas.ts";
import { testSuite } from "../../src/config/schema.ts";
import { testAssert, testFile, testStep } from "../../src/formats/kuttl/schema.ts";
import { commandSections } from "./commands.js";
import { fieldSections } from "./fields.js";
import { page } from "./markdown.js";

const notice = (source) => `<!-- Generated from ${source} by \`npm run docs\`. Do not edit. -->`;

const conventions = `A field marked † needs \`apiVersion: seatrial/v1\`, and so does everything inside it. The others also work under kuttl's
API versions. A duration is \`500ms\`, \`5s\`, \`1m30s\` or a number of seconds. Regular expressions use Go's syntax.`;

const { suite, cluster, run, output } = suiteGroups;
const suiteFlags = { ...suite.flags, ...cluster.flags, ...run.flags };
const { formats, name, granularity, artifactsDir } = output.flags;
const renamedFlags = {
  reportFormat: formats,
  reportName: name,
  reportGranularity: granularity,
  artifactsDir,
  maxTime: run.flags.maxTimeMs,
};

/** A flag's key is the name of the field that it overrides, with the few exceptions above. */
function flagOf([field, inner]) {
  const flag = inner
    ? field === "monitors" && suiteGroups.monitors.flags[inner]
    : (renamedFlags[field] ?? suiteFlags[field]);
  return flag ? longName(flag) : undefined;
}

const commandLine = page(
  notice("src/cli"),
  "# Command line",
  `\`seatrial COMMAND --help\` prints a command's flags. Where that shows only the common ones, \`--help-all\` shows the rest.
A flag overrides its field in [seatrial.yaml](seatrial-yaml.md), and a switch also takes \`=false\`. A duration is \`500ms\`,
\`5s\`, \`1m30s\` or a number of seconds. [Exit codes](exit-codes.md) have a page of their own.`,
  commandSections(commands),
);

const config = page(
  notice("src/config/schema.ts"),
  "# seatrial.yaml",
  `The config file holds one TestSuite. Its paths are relative to the working directory, not to the file.
[Running tests](../guides/running-tests.md#the-config-file) says how the file is found.`,
  `\`\`\`yaml
apiVersion: seatrial/v1
kind: TestSuite
testDirs: [test/e2e]
crdDir: config/crd/bases
controllers:
  - name: manager
    command: go run ./cmd
\`\`\``,
  conventions,
  fieldSections({ TestSuite: testSuite }, flagOf),
);

const steps = page(
  notice("src/formats/kuttl/schema.ts"),
  "# TestStep, TestAssert and TestFile",
  `These documents go beside the Kubernetes objects in a case's files. [Writing tests](../guides/writing-tests.md) and
[Assertions](../guides/assertions.md) show how they are used. Paths are relative to the case's folder.`,
  conventions,
  fieldSections({ TestStep: testStep, TestAssert: testAssert, TestFile: testFile }),
);

export const generatedFiles = {
  "docs/reference/cli.md": commandLine,
  "docs/reference/seatrial-yaml.md": config,
  "docs/reference/test-step.md": steps,
  "schemas/step.json": JSON.stringify(jsonSchemaNamed("step"), null, 2),
  "schemas/testsuite.json": JSON.stringify(jsonSchemaNamed("testsuite"), null, 2),
};
