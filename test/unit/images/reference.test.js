import fc from "fast-check";
import { expect, test } from "vitest";
import { formatReference, parseReference } from "../../../src/local/node/images/reference.ts";

const digest = `sha256:${"a".repeat(64)}`;

test.for([
  ["redis", "docker.io/library/redis:latest"],
  ["redis:7", "docker.io/library/redis:7"],
  ["team/operator", "docker.io/team/operator:latest"],
  ["index.docker.io/redis", "docker.io/library/redis:latest"],
  ["localhost/operator", "localhost/operator:latest"],
  ["localhost:5000/a/b_c:V1.0", "localhost:5000/a/b_c:V1.0"],
  ["[::1]:5000/a", "[::1]:5000/a:latest"],
  [`quay.io/a:1@${digest}`, `quay.io/a@${digest}`],
])("%s is %s", ([name, full]) => expect(formatReference(parseReference(name))).toBe(full));

test.for(["", "Redis", "a:", "a:-1", "a//b", "a/../b", "a@1", "a@sha256:1", "a b", "x.io:99999/a", "a".repeat(300)])(
  "%j is no image name",
  (name) => expect(parseReference(name)).toBeUndefined(),
);

test("a name that parses keeps its meaning in full, and as a URL's path", () => {
  const unit = fc.constantFrom("a", "b1", "/", "/", ".", ":", "-", "_", "localhost", "x.io", "?", "#", `@${digest}`);
  const holds = fc.property(fc.string({ unit, maxLength: 7 }), (name) => {
    const reference = parseReference(name);
    if (!reference) return;
    expect(parseReference(formatReference(reference))).toEqual(reference);
    const path = `/v2/${reference.repository}/manifests/${reference.version}`;
    expect(new URL(`https://${reference.registry}${path}`).pathname).toBe(path);
  });
  fc.assert(holds, { seed: 1, numRuns: 2000 });
});
