import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { afterEach, expect, vi } from "vitest";
import { findBinaries } from "../../../src/process/binaries/find.ts";
import { releases } from "../../../src/process/binaries/releases.ts";
import { test } from "../../support/cli.js";
import { serve, withoutProxies } from "../download/serve.js";

// No test may reach the makers' servers.
vi.mock("../../../src/process/binaries/releases.ts", () => ({ releases: [] }));
afterEach(() => vi.unstubAllEnvs());

test("opa is downloaded as one file, unless it differs from its checksum or the run is offline", async ({
  project,
}) => {
  withoutProxies();
  for (const name of ["TEST_ASSET_OPA", "KUBEBUILDER_ASSETS", "MAMBA_EXE", "CONDA_EXE", "SEATRIAL_INSTALL_FROM"])
    vi.stubEnv(name, undefined);
  vi.stubEnv("PATH", project.directory);
  vi.stubEnv("XDG_CACHE_HOME", project.directory);
  const program = "#!/bin/sh\necho Version: 1.17.0\n";
  let served = `${program}# changed\n`;
  const { url } = await serve((_, response) => response.end(served));
  const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const sha256 = { [platform]: createHash("sha256").update(program).digest("hex") };
  releases.push({ version: "1.17.0", binaries: ["opa"], url: () => url, sha256 });

  await expect(findBinaries(["opa"], { offline: true })).rejects.toThrow("cannot find opa, and --offline forbids");
  await expect(findBinaries(["opa"])).rejects.toThrow("does not match its published checksum");
  served = program;
  expect(readFileSync((await findBinaries(["opa"])).opa, "utf8")).toBe(program);
});
