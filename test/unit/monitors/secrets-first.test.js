import { expect, test } from "vitest";
import { SecretsFirst } from "../../../src/cli/monitors/secrets-first.ts";
import { ApiError } from "../../../src/kube/errors.ts";
import { Secrets } from "../../../src/record/secrets.ts";

const secret = (password) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "s" }, stringData: { password } });
const said = (message, level = "error") => ({
  type: "interval",
  lane: "pods",
  level,
  message,
  locator: { namespace: "n" },
});

function gate(list) {
  const [secrets, shown] = [new Secrets(), []];
  return [new SecretsFirst({ list }, secrets, (event) => shown.push(secrets.hideInEvent(event).message)), shown];
}

test("a Secret made during a read is known before the text that quotes it is shown", async () => {
  const existing = [secret("first-one")];
  const [first, shown] = gate(async () => ({ objects: [...existing] }));
  first.emit(said("with first-one"));
  await Promise.resolve();
  existing.push(secret("second-one"));
  first.emit(said("with second-one"));
  first.emit(said("Ready", "info"));
  await first.settled();
  expect(shown).toEqual(["Ready", "with ***", "with ***"]);
});

test.for([
  [403, 1],
  [500, 2],
])("a read refused with %i loses no text", async ([status, reads]) => {
  let asked = 0;
  const [first, shown] = gate(async () => {
    asked++;
    throw new ApiError(status, "");
  });
  for (const message of ["a", "b"]) {
    first.emit(said(message));
    await first.settled();
  }
  expect([shown, asked]).toEqual([["a", "b"], reads]);
});
