// The namespaces and the root file system of the node.
//
// There are two user namespaces. In the outer one the user is root, and builds a file system that has nothing of the
// host but its system programs. The inner one runs the node, with no id for the user and with those mounts locked.
import { readFileSync } from "node:fs";
import { attempt } from "../../util/errors.ts";
import { shellJoin } from "../../util/shell.ts";
import { asNodeOwner, asNodeRoot } from "./ids.ts";
import { binDirectory, loadBalancerPrefix, nodeAddress, nodeName, podCIDR, uplink } from "./layout.ts";

/** As the first process of a PID namespace it also reaps orphans, since it ignores SIGCHLD. */
export const idleCommand = ["env", "--ignore-signal=CHLD", "sleep", "infinity"];

const systemPaths = ["bin", "sbin", "lib", "lib64", "usr/bin", "usr/sbin", "usr/lib", "usr/lib64", "usr/libexec"];
const systemFiles = ["etc/alternatives", "etc/ld.so.cache", "etc/protocols"];

/** Its arguments are the root folder, and the command to run in it. */
const rootScript = (binaries: Record<string, string>) => `set -eu
umask 022
root=$1; shift
share() {
  if [ -d "$1" ]; then mkdir -p "$2"; else : > "$2"; fi
  mount --no-mtab --rbind "$1" "$2"
}
cd "$root"
mkdir -p proc sys dev run tmp usr var/lib var/log .host .${binDirectory}
ln -s /run var/run
chmod 755 .
chown -hR 1:1 .
mount --no-mtab --bind "$root" "$root"
cd "$root"
for path in ${[...systemPaths, ...systemFiles].join(" ")}; do
  if [ -L "/$path" ] && [ -d "/$path" ]; then cp -P "/$path" "$path"; elif [ -e "/$path" ]; then share "/$path" "$path"; fi
done
${Object.entries(binaries)
  .map(([name, file]) => shellJoin(["share", file, `.${binDirectory}/${name}`]))
  .join("\n")}
for path in dev run; do mount --no-mtab -t tmpfs -o mode=755,uid=1,gid=1 tmpfs $path; done
for name in null zero full random urandom tty; do share /dev/$name dev/$name; done
mkdir -m 1777 dev/pts dev/shm
mount --no-mtab -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
share /sys sys
mount --no-mtab -t proc proc proc
pivot_root . .host
cd /
umount --lazy --no-mtab /.host
exec "$@"`;

const networkScript = (serviceCIDR: string) => `set -eu
mount --make-rshared /
hostname ${nodeName}
ip -batch - <<END
link set lo up
link add eth0 type veth peer name eth0-peer
address add ${nodeAddress}/32 dev eth0
link set eth0 up
link set eth0-peer up
route add ${serviceCIDR} dev eth0
route add ${loadBalancerPrefix}.0.0/16 dev eth0
route add unreachable ${podCIDR}
END
cd /proc/sys/net/ipv4
echo 1 > ip_forward
echo 0 > ip_unprivileged_port_start
# Ports that are free on the host, which come from its own range, are then free here too.
echo 20000 29999 > ip_local_port_range
cd /
iptables -t nat -A POSTROUTING -o ${uplink.name} -j MASQUERADE
exec ${idleCommand.join(" ")}`;

export interface NamespaceOptions {
  root: string;
  /** By name. */
  binaries: Record<string, string>;
  serviceCIDR: string;
}

/** Makes the namespaces, and waits. When it ends, so does every process and mount of the node. */
export function namespacesCommand({ root, binaries, serviceCIDR }: NamespaceOptions): string[] {
  const newPids = ["unshare", "--pid", "--fork", "--kill-child"];
  const node = asNodeRoot(
    ["--net", "--uts", "--ipc", "--mount"],
    [...newPids, "--mount-proc", "sh", "-c", networkScript(serviceCIDR)],
  );
  // The outer PID namespace is what a privileged pod finds if it unmounts the node's /proc.
  return asNodeOwner([...newPids, "--mount", "sh", "-c", rootScript(binaries), "sh", root, ...node]);
}

/** The node's first process, among the descendants of `namespacesCommand`. Nothing until the namespaces are ready. */
export function findInit(pid: number): number | undefined {
  const read = (file: string) => attempt(() => readFileSync(`/proc/${pid}/${file}`, "utf8")) ?? "";
  if (read("cmdline").endsWith("sleep\0infinity\0") && read("comm") === "sleep\n") return pid;
  const children = read(`task/${pid}/children`).match(/\d+/g) ?? [];
  return children.map((child) => findInit(Number(child))).find((found) => found !== undefined);
}
