import fc from "fast-check";
import { expect, test } from "vitest";
import { parseYamlValue } from "../../../src/languages/yaml/read.ts";
import { suggestAnswer, toExecAnswers } from "../../../src/operator/exec-answers.ts";

test("the suggested answer is YAML that matches its command", async () => {
  const word = fc.oneof(fc.string(), fc.constantFrom("sh", "-c", "a.b", "\n", "x".repeat(70), "é"));
  const matches = fc.asyncProperty(fc.array(word), async (words) => {
    const command = words.join(" ");
    const [answer] = await toExecAnswers({ exec: [parseYamlValue(suggestAnswer(command, "db"))] });
    expect([answer.matches(command, "p", "db"), answer.matches(command, "p", "web")]).toEqual([true, false]);
  });
  await fc.assert(matches, { seed: 1, numRuns: 200 });
});

test.for([
  ["dbctl status", "^dbctl status$"],
  ["dbctl login hunter+2 now", "^dbctl login"],
  [`dbctl login ${"s".repeat(200)}`, "^dbctl login"],
])("for %s it takes whole words only", ([command, pattern]) => {
  expect(parseYamlValue(suggestAnswer(command, "db")).command).toBe(pattern);
});
