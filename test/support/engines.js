// Stand-ins for docker and podman.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findOnPath } from "../../src/process/path.ts";
import { writeScript } from "./processes.js";

const tar = findOnPath("tar");

/** A PATH of `folder` alone, with these programs linked into it, so that no real engine is ever run. */
export function pathWith(folder, programs) {
  for (const name of programs) symlinkSync(findOnPath(name), join(folder, name));
  return folder;
}

/** `images` maps a name that the engine knows to the tag that it writes. The archive is laid out as podman 4.3's. */
export function standInEngine(folder, engine, images) {
  const cases = Object.entries(images).map(([name, tag]) => {
    const cwd = mkdtempSync(join(folder, "image-"));
    const manifest = [{ Config: "config.json", RepoTags: [tag], Layers: ["layer.tar"] }];
    const files = { "layer.tar": `layer of ${engine}`, "config.json": "{}", "manifest.json": JSON.stringify(manifest) };
    for (const [file, text] of Object.entries(files)) writeFileSync(join(cwd, file), text, { mode: 0o444 });
    mkdirSync(join(cwd, "legacy"));
    symlinkSync("../layer.tar", join(cwd, "legacy/layer.tar"));
    return `'${name}') [ $1 = image ] || ${tar} -cf "$3" -C ${cwd} legacy/layer.tar ${Object.keys(files).join(" ")} ;;`;
  });
  writeScript(
    join(folder, engine),
    `echo "$*" >> ${folder}/${engine}.calls; echo noise >&2
    for last; do :; done
    [ $1 = volume ] && { echo "/volumes/$last"; exit; }
    case $last in ${cases.join("\n")} *) echo "Error: $last: image not known" >&2; exit 125 ;; esac`,
  );
}

export const fileIn = (archive, name) => execFileSync(tar, ["-xOf", archive, name], { encoding: "utf8" });

export const tagsIn = (archive) => JSON.parse(fileIn(archive, "manifest.json"))[0].RepoTags;
