import { z } from "zod";
import { attempt } from "../../../util/errors.ts";

export interface Manifest {
  digest: string;
  mediaType: string;
  bytes: Buffer;
}

const ociImage = "application/vnd.oci.image.manifest.v1+json";
const ociIndex = "application/vnd.oci.image.index.v1+json";
export const manifestTypes = [
  ociImage,
  ociIndex,
  "application/vnd.docker.distribution.manifest.v2+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
];

const descriptor = z.object({ digest: z.string() });
const common = { schemaVersion: z.literal(2), mediaType: z.enum(manifestTypes).optional() };
const schema = z.union([
  z.object({ ...common, manifests: z.array(descriptor) }),
  z.object({ ...common, config: descriptor }),
]);

/** Gives nothing unless the bytes are an image's manifest or an index of such. */
export function parseManifest(digest: string, bytes: Buffer | undefined): Manifest | undefined {
  const { data } = schema.safeParse(attempt(() => JSON.parse(String(bytes))));
  return bytes && data && { digest, bytes, mediaType: data.mediaType ?? ("config" in data ? ociImage : ociIndex) };
}
