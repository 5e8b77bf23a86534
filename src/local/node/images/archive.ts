// Reads what loading needs to know of a Docker or OCI archive. containerd reads the rest.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { posix } from "node:path";
import { list } from "tar";
import { z } from "zod";
import { describeFailure, run } from "../../../process/child.ts";
import { findOnPath } from "../../../process/path.ts";
import { attempt, reasonOf, UserError } from "../../../util/errors.ts";
import { formatReference, parseReference } from "./reference.ts";

// Those that `docker load` takes, by their first bytes.
const compressors = { gzip: "1f8b", bzip2: "425a68", xz: "fd377a585a00", zstd: "28b52ffd" };
const maxListingBytes = 2 ** 24;

const dockerSchema = z.array(z.object({ RepoTags: z.array(z.string()).nullish() }));
const ociSchema = z.object({
  manifests: z.array(z.object({ annotations: z.record(z.string(), z.string()).nullish() })),
});

/** The file itself, or `to` with its content if it is compressed. */
export async function decompressed(file: string, to: string, signal?: AbortSignal): Promise<string> {
  const start = Buffer.alloc(6);
  try {
    const handle = await open(file);
    await handle.read(start).finally(() => handle.close());
  } catch (error) {
    throw new UserError(`cannot read it: ${reasonOf(error)}`);
  }
  const [program] = Object.entries(compressors).find(([, magic]) => start.toString("hex").startsWith(magic)) ?? [];
  if (!program) return file;
  if (!findOnPath(program)) throw new UserError(`it is compressed with ${program}, which is not on PATH`);
  const result = await run("sh", ["-c", 'exec "$1" -dc <"$2" >"$3"', "sh", program, file, to], { signal });
  if (result.code !== 0) throw new UserError(describeFailure(program, result));
  return to;
}

export async function digestOfFile(file: string, signal?: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file, { highWaterMark: 2 ** 20, signal })) hash.update(chunk);
  return hash.digest("hex");
}

async function readListings(file: string): Promise<Map<string, unknown>> {
  const listings = new Map<string, unknown>();
  await list({
    file,
    strict: true,
    filter: (path, { size }) => /^(\.\/)?(oci-layout|index\.json|manifest\.json)$/.test(path) && size < maxListingBytes,
    onReadEntry(entry) {
      const chunks: Buffer[] = [];
      entry.on("data", (chunk) => chunks.push(chunk));
      entry.on("end", () =>
        listings.set(
          posix.basename(entry.path),
          attempt(() => JSON.parse(String(Buffer.concat(chunks)))),
        ),
      );
    },
  }).catch((error) => {
    throw new UserError(`it is not a whole tar archive: ${reasonOf(error).replace(/^TAR_\w+: /, "")}`);
  });
  return listings;
}

/** The names that containerd gives the archive's images. */
export async function namesIn(file: string): Promise<string[]> {
  const listings = await readListings(file);
  const oci = listings.has("oci-layout") && ociSchema.safeParse(listings.get("index.json")).data;
  if (oci) {
    const names = oci.manifests.map(
      ({ annotations }) =>
        annotations?.["io.containerd.image.name"] ?? annotations?.["org.opencontainers.image.ref.name"] ?? "",
    );
    // Anything else is a tag with no repository.
    return names.filter((name) => /[/:@]/.test(name));
  }
  const docker = dockerSchema.safeParse(listings.get("manifest.json")).data;
  if (!docker)
    throw new UserError("it is not a Docker or OCI image archive; write one with docker save or podman save");
  return docker.flatMap(({ RepoTags }) => RepoTags ?? []).map(fullName);
}

export function fullName(name: string): string {
  const reference = parseReference(name);
  if (!reference) throw new UserError(`${JSON.stringify(name)} is not an image name`);
  return formatReference(reference);
}
