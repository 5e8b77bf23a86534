import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { saveEngineImage } from "../../../src/local/engine-images.ts";
import { fileIn, standInEngine, tagsIn } from "../../support/engines.js";
import { scratch, writeScript } from "../../support/processes.js";

let home;
let archive;

beforeEach(() => {
  home = scratch();
  archive = join(home, "saved.tar");
  vi.stubEnv("PATH", home);
  vi.stubEnv("KIND_EXPERIMENTAL_PROVIDER", undefined);
});
afterEach(() => vi.unstubAllEnvs());

test.each([
  ["op:dev", "localhost/op:dev", ["op:dev"]],
  ["team/op", "localhost/team/op:latest", ["team/op:latest"]],
  ["team/op:1", "quay.io/team/op:1", ["team/op:1"]],
  ["redis:7", "docker.io/library/redis:7", []],
  ["localhost/op:dev", "localhost/op:dev", []],
  ["localhost:5000/op", "localhost:5000/op:latest", []],
])("%s, which podman calls %s, is saved under the name that a pod asks for", async (image, tag, added) => {
  standInEngine(home, "podman", { [image]: tag });
  expect(await saveEngineImage(image, archive)).toBe("podman");
  expect(tagsIn(archive)).toEqual([tag, ...added]);
  expect(fileIn(archive, "layer.tar")).toBe("layer of podman");
});

test("an image comes from the first engine that has it, and kind's own is the first", async () => {
  standInEngine(home, "docker", { both: "both:latest" });
  standInEngine(home, "podman", { both: "localhost/both:latest", one: "localhost/one:latest" });
  expect(await saveEngineImage("both", archive)).toBe("docker");
  expect(await saveEngineImage("one", archive)).toBe("podman");
  vi.stubEnv("KIND_EXPERIMENTAL_PROVIDER", "podman");
  await saveEngineImage("both", archive);
  expect(fileIn(archive, "layer.tar")).toBe("layer of podman");
});

test("no engine, a missing image and a failed save are told apart", async () => {
  await expect(saveEngineImage("op", archive)).rejects.toThrow("there is no docker or podman on PATH");
  writeScript(join(home, "docker"), "echo Cannot connect to the Docker daemon >&2; exit 1");
  standInEngine(home, "podman", {});
  await expect(saveEngineImage("op", archive)).rejects.toThrow(
    /^cannot find the image op\..*Cannot connect to the Docker daemon.*image not known/s,
  );
  writeScript(join(home, "docker"), "[ $1 = image ] || { echo no space left >&2; exit 1; }");
  await expect(saveEngineImage("op", archive)).rejects.toThrow(/^docker save exited with status 1.*no space left/s);
});
