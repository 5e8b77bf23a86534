import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { jsonSchemaNamed } from "../../../src/config/json-schemas.ts";

test.for(["step", "testsuite"])("schemas/%s.json is what `seatrial schema` prints", (name) => {
  const published = readFileSync(new URL(`../../../schemas/${name}.json`, import.meta.url), "utf8");
  expect(JSON.parse(published)).toEqual(JSON.parse(JSON.stringify(jsonSchemaNamed(name))));
});
