import { expect, test } from "vitest";
import { ObjectCache } from "../../../src/proxy/object-cache.ts";

const version = (resourceVersion) => ({ metadata: { resourceVersion } });

test("the oldest objects go when it is full", () => {
  const cache = new ObjectCache(100);
  for (const key of ["a", "b", "a", "c"]) cache.set(key, version("1"), 40);
  expect(["a", "b", "c"].filter((key) => cache.get(key))).toEqual(["a", "c"]);
});

test("a lagging watch does not bring back an older version", () => {
  const cache = new ObjectCache();
  for (const one of ["9", "10", "9"]) cache.set("a", version(one), 1);
  expect(cache.get("a").metadata.resourceVersion).toBe("10");
});
