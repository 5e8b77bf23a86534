// Which sources a binary is taken from, and what to do when none has it.
import { UserError } from "../../util/errors.ts";
import { shellJoin } from "../../util/shell.ts";
import { fromReleases } from "./archives.ts";
import { type BinaryName, catalog, installDirectory, platform } from "./catalog.ts";
import { findConda, fromConda } from "./conda.ts";
import { fromDebian } from "./debian.ts";
import type { Offer, Source } from "./source.ts";

const sources = { "conda-forge": fromConda, apt: fromDebian, releases: fromReleases } satisfies Record<string, Source>;

type SourceName = keyof typeof sources;

/** In the order in which they are tried. */
export function sourceNames(name: BinaryName): SourceName[] {
  const all = Object.keys(sources) as SourceName[];
  const allowed = process.env.SEATRIAL_INSTALL_FROM?.toLowerCase().match(/[^\s,]+/g) ?? all;
  const unknown = allowed.find((each) => !Object.hasOwn(sources, each));
  if (unknown) throw new UserError(`SEATRIAL_INSTALL_FROM names ${unknown}, which is not one of ${all.join(", ")}`);
  // conda-forge's etcd is years older than the one that Kubernetes expects.
  return (name === "etcd" ? all.reverse() : all).filter((each) => allowed.includes(each));
}

/** What each source offers, or why it offers nothing. */
export function offersOf(name: BinaryName, version: string): (Offer | string)[] {
  return sourceNames(name).flatMap((source) => sources[source](name, version) ?? []);
}

function commandThatSupplies(servers: BinaryName[], version: string): string {
  if (platform() === "darwin-arm64" && !findConda()) return "brew install micromamba";
  const tag = `v${version.split(".").length > 2 ? version : `${version}.0`}`;
  const directory = shellJoin([installDirectory(version)]);
  const each = (folder: string) => servers.map((name) => `${folder}/${name}`).join(" ");
  const steps =
    process.platform === "linux"
      ? [
          `curl -fL https://dl.k8s.io/${tag}/kubernetes-server-${platform()}.tar.gz | ` +
            `tar -xz -C ${directory} --strip-components=3 ${each("kubernetes/server/bin")}`,
        ]
      : [
          `git clone --depth 1 --branch ${tag} https://github.com/kubernetes/kubernetes`,
          `make -C kubernetes WHAT='${each("cmd")}'`,
          `cp ${each("kubernetes/_output/bin")} ${directory}`,
        ];
  return [`mkdir -p ${directory}`, ...steps].join(" && ");
}

export function remedyFor(names: BinaryName[], version: string): string {
  const servers = names.filter((name) => catalog[name].isKubernetesServer);
  if (servers.length < names.length) {
    const folder = names.some((name) => catalog[name].isNodePart)
      ? ""
      : " or in the folder that KUBEBUILDER_ASSETS names";
    return `To use your own binaries, put them on PATH${folder}.`;
  }
  return `This command supplies what is missing:\n  ${commandThatSupplies(servers, version)}`;
}
