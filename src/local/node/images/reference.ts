// Image names, by the grammar of the distribution specification.

export interface Reference {
  /** A host, with its port if it has one. Docker Hub is `docker.io`. */
  registry: string;
  repository: string;
  /** A tag or a digest. */
  version: string;
}

const registryPattern = /^([a-z\d]([a-z\d.-]*[a-z\d])?|\[[a-f\d:]+\])(:\d{1,5})?$/i;
const componentPattern = /^[a-z\d]+(([._]|__|-+)[a-z\d]+)*$/;
const maxLength = 255;

export const isDigest = (text: string) => /^(sha256:[a-f\d]{64}|sha512:[a-f\d]{128})$/.test(text);

export function isValid({ registry, repository, version }: Reference): boolean {
  return (
    registry.length + repository.length < maxLength &&
    registryPattern.test(registry) &&
    URL.canParse(`https://${registry}`) &&
    repository.split("/").every((component) => componentPattern.test(component)) &&
    (isDigest(version) || /^\w[\w.-]{0,127}$/.test(version))
  );
}

/** Docker Hub goes by several names. */
export const canonicalRegistry = (host: string) => host.replace(/^(index|registry-1)\.docker\.io$/, "docker.io");

/** Completes a name as the kubelet does: `redis` is `docker.io/library/redis:latest`. */
export function parseReference(text: string): Reference | undefined {
  const [, name = "", tag = "latest", digest] = /^([^@]*?)(?::([^:/@]*))?(?:@(.*))?$/.exec(text) ?? [];
  const [first = "", ...rest] = name.split("/");
  const hasRegistry = rest.length > 0 && /[.:A-Z]|^localhost$/.test(first);
  const registry = hasRegistry ? first.replace(/^index\.docker\.io$/, "docker.io") : "docker.io";
  const path = hasRegistry ? rest.join("/") : name;
  const repository = registry === "docker.io" && !path.includes("/") ? `library/${path}` : path;
  const reference = { registry, repository, version: digest ?? tag };
  return isValid(reference) && (digest === undefined || isDigest(digest)) ? reference : undefined;
}

export function formatReference({ registry, repository, version }: Reference): string {
  return `${registry}/${repository}${isDigest(version) ? "@" : ":"}${version}`;
}
