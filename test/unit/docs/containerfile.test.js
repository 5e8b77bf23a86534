import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

// docker reads only .dockerignore. podman reads it too, unless there is a .containerignore.
test("both docker and podman keep the host's own build out of the image", () => {
  expect(existsSync(".containerignore")).toBe(false);
  expect(readFileSync(".dockerignore", "utf8").split("\n")).toEqual(
    expect.arrayContaining([".git", "**/node_modules", "dist"]),
  );
});
