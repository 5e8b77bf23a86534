// The pods' way out of the cluster: pasta, which makes their connections as the user, from the host's network.
import type { FindOptions } from "../../process/binaries/find.ts";
import type { Components } from "../components.ts";
import { findPasta } from "./binaries.ts";
import type { NodeHandle } from "./handle.ts";
import { uplink } from "./layout.ts";
import { tunProblem } from "./requirements.ts";

/** Gives the reason if there can be none. */
export async function openWayOut(
  node: NodeHandle,
  components: Components,
  options: FindOptions,
): Promise<string | undefined> {
  // Without the device, pasta prints an error and hangs.
  const [noDevice] = tunProblem()?.split("\n") ?? [];
  if (noDevice) return noDevice;
  const pasta = await findPasta(options);
  if (!pasta) return "pasta is not installed";
  const { owner, init } = node.record;
  const flags = [
    [
      "--foreground",
      "--quiet",
      "--ipv4-only",
      "--config-net",
      "--no-netns-quit",
      "--runas",
      String(process.geteuid?.()),
    ],
    ["--userns", `/proc/${owner.pid}/ns/user`, "--netns", `/proc/${init.pid}/ns/net`, "--ns-ifname", uplink.name],
    ["--address", uplink.address, "--netmask", "24", "--gateway", uplink.gateway, "--dns-forward", uplink.resolver],
    // By default it joins the two loopbacks, and maps the gateway's address to the host's.
    ["--no-map-gw", "--tcp-ports", "none", "--udp-ports", "none", "--tcp-ns", "none", "--udp-ns", "none"],
  ];
  const death = await components.launchOptional("pasta", pasta, flags.flat(), () =>
    node.run(["ip", "route", "get", "192.0.2.1"], options),
  );
  return death && `pasta did not start: ${death.trim().split("\n").at(-1)?.trim()}`;
}
