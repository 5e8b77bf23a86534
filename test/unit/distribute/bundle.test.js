import { randomBytes } from "node:crypto";
import {
  chmodSync,
  existsSync,
  lstatSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { packBundle, unpackBundle } from "../../../src/distribute/bundle.ts";
import { test } from "../../support/cli.js";

function pack(project, paths, options) {
  const before = process.cwd();
  process.chdir(project.path("here"));
  try {
    return packBundle({ paths, withheld: [], maxBytes: 100_000, warn: expect.unreachable, ...options });
  } finally {
    process.chdir(before);
  }
}

test("files arrive as they lie to the working directory, with their modes and links", ({ project }) => {
  const long = `here/t/${"é long name ".repeat(12)}`;
  project.write({
    "here/t/run.sh": "a",
    "here/t/empty/": "",
    [long]: "b",
    "common/x.yaml": "c",
    "other/y": "d",
    "here/unnamed": "e",
  });
  chmodSync(project.path(long), 0o600);
  symlinkSync(project.path("other"), project.path("here/t/absolute"));
  symlinkSync("..", project.path("here/t/empty/circle"));
  symlinkSync("nowhere", project.path("here/t/dangling"));
  const order = [{ id: "t/a", durationMs: 5 }];
  const unpacked = unpackBundle(
    pack(project, ["t", "../common/x.yaml", "t/absolute/y"], { note: { order } }),
    project.path("pod"),
  );
  project.write({ "other/y": "changed" });
  const inPod = (path) => join(unpacked.directory, path);
  const texts = ["t/run.sh", `../${long}`, "../common/x.yaml", "t/absolute/y"].map((path) =>
    readFileSync(inPod(path), "utf8"),
  );
  expect(texts).toEqual(["a", "b", "c", "d"]);
  expect([statSync(inPod("t/run.sh")).mode & 0o100, statSync(inPod(`../${long}`)).mode & 0o100]).toEqual([0o100, 0]);
  expect(lstatSync(inPod("t/empty/circle")).isSymbolicLink()).toBe(true);
  expect(existsSync(inPod("unnamed"))).toBe(false);
  expect(unpacked.order).toEqual(order);
});

test("the run's kubeconfig, git's folder and our own stay behind", ({ project }) => {
  project.write({
    "here/admin.conf": "key",
    "here/.git/config": "a",
    "here/.seatrial/history.db": "b",
    "here/t/x": "c",
  });
  symlinkSync("../admin.conf", project.path("here/t/link"));
  const warnings = [];
  const bytes = pack(project, ["."], { withheld: ["t/link", "absent"], warn: (_, { file }) => warnings.push(file) });
  const { directory } = unpackBundle(bytes, project.path("pod"));
  const names = ["admin.conf", "t/link", ".git", ".seatrial", "t/x"];
  expect(names.filter((name) => existsSync(join(directory, name)))).toEqual(["t/x"]);
  expect(warnings).toContain("admin.conf");
});

test("equal files give equal bytes, and bytes that are cut short do not unpack", ({ project }) => {
  project.write({ "here/t/x": randomBytes(5000).toString("hex") });
  const bytes = pack(project, ["t"]);
  utimesSync(project.path("here/t/x"), 1, 1);
  expect(pack(project, ["t"]).equals(bytes)).toBe(true);
  expect(() => unpackBundle(bytes.subarray(0, 3000), project.path("pod"))).toThrow(/cannot unpack the suite/);
});

test("too much is refused with its largest files and the way out, and a missing file by name", ({ project }) => {
  project.write({ "here/t/big": randomBytes(200_000).toString("hex"), "here/huge/file": "" });
  truncateSync(project.path("here/huge/file"), 2 ** 30);
  expect(() => pack(project, ["t"])).toThrow(/packs to 2\d\d KiB.*t\/big \(391 KiB\).*--suite-in-image/s);
  expect(() => pack(project, ["huge"])).toThrow(/more than 128 MiB.*huge\/file/);
  expect(() => pack(project, ["absent"])).toThrow(expect.objectContaining({ source: { file: "absent" } }));
});
