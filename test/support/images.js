// Images for tests, made of Debian's programs and the project's own code.
import { execFileSync } from "node:child_process";
import { archiveOf, copied, imageOf } from "./image-archive.js";

/** A layer with a shell and every applet of busybox-static. */
export function busyboxLayer() {
  const applets = execFileSync("/bin/busybox", ["--list"], { encoding: "utf8" }).match(/\S+/g);
  return {
    ...Object.fromEntries(applets.map((applet) => [`bin/${applet}`, { link: "busybox" }])),
    ...copied("/bin/busybox", "bin/busybox"),
    "usr/bin/env": { link: "/bin/busybox" },
    "etc/passwd": "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n",
    "etc/group": "root:x:0:\nnogroup:x:65534:\n",
    root: { folder: true, mode: 0o700 },
    tmp: { folder: true, mode: 0o1777 },
  };
}

/** The path of an archive of the image `seatrial.test/busybox:1`. */
export function busyboxArchive() {
  return archiveOf("seatrial.test/busybox:1", imageOf({ layers: [busyboxLayer()], config: { Cmd: ["sh"] } }));
}
