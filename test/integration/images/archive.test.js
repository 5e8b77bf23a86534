// An archive that cannot be loaded is refused before the node is touched.
import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { loadImages } from "../../../src/local/node/images/load.ts";
import { test } from "../../support/cli.js";
import { archiveFiles, imageOf, tarOf } from "../../support/image-archive.js";

const image = imageOf({ layers: [{ file: "x".repeat(5000) }] });
const whole = tarOf(archiveFiles("app:1", image));

test.for([
  ["a missing file", undefined, /image.tar: cannot read it: no such file/],
  ["text", "not an archive", /it is not a whole tar archive/],
  ["an archive that is cut short", whole.subarray(0, 6000), /it is not a whole tar archive/],
  ["a compressed one that is cut short", gzipSync(whole).subarray(0, 100), /gzip exited with status 1/],
  ["an exported file system", tarOf({ "etc/passwd": "" }), /not a Docker or OCI image archive; write one with/],
  ["an image with no name", tarOf({ "manifest.json": '[{"RepoTags":null}]' }), /gives its image no name/],
  ["an image with only a tag", tarOf(archiveFiles("latest", image)), /gives its image no name/],
  ["a name that is none", tarOf({ "manifest.json": '[{"RepoTags":["--all"]}]' }), /"--all" is not an image name/],
])("%s", async ([, content, message], { project }) => {
  if (content) writeFileSync(project.path("image.tar"), content);
  const node = { folder: project.directory, ctr: () => expect.unreachable() };
  await expect(loadImages([project.path("image.tar")], node)).rejects.toThrow(message);
});
