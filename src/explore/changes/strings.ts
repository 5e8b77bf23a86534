// Strings that a user might write in place of the present one, the likeliest first.
import { getString } from "../../data/json.ts";
import { exampleValues, listedValues, saidDefault } from "./descriptions.ts";
import { currentOf, markersOf, type Property } from "./property.ts";
import { isIntOrString, matches, numberIn } from "./schema.ts";

const withUnit = /^(\d+(?:\.\d+)?)([KMGTP]i|[kKMGTP]B?|[KMGT]iB|[kmg]b|g|ms|[smhd])$/;
const anyAmount = /^(\d+(?:\.\d+)?)([A-Za-z]*)$/;

/** A quantity or a duration, half as large again. */
export function grown(text: string): string | undefined {
  const [, amount, unit] = anyAmount.exec(text) ?? [];
  return amount === undefined ? undefined : `${Math.ceil(Number(amount) * 1.5) || 1}${unit}`;
}

export function isQuantity(property: Property): boolean {
  const pattern = getString(property.schema, "pattern");
  if (pattern && isIntOrString(property.schema)) return matches(pattern, "1Gi");
  const now = currentOf(property);
  if (now !== undefined) return /^[\d.]+[KMGTP]i$/.test(String(now));
  return /\b(storage|memory|cpu|capacity|(storage|volume|disk) size)$/.test(property.words);
}

/** With the last number of its version raised by one: `8.0-alpine3` gives `8.1-alpine3`. */
const nextVersion = (text: string) => text.replace(/\d+(?:\.\d+)*/, (all) => all.replace(/\d+$/, (n) => `${+n + 1}`));

function twice(start: string, next: (text: string) => string | undefined): string[] {
  const first = next(start) ?? start;
  return [first, next(first) ?? first];
}

function imagesFor(now: string | undefined, marker: string): string[] {
  const [, name = `registry.example.com/${marker}`, tag = ""] =
    /^([^@]+?)(?::([^:/@]+))?(?:@.*)?$/.exec(now ?? "") ?? [];
  return (/\d/.test(tag) ? twice(tag, nextVersion) : ["1.0.0", "1.0.1"]).map((next) => `${name}:${next}`);
}

type Maker = (marker: string, second: boolean) => string;
const either =
  (a: string, b = a): Maker =>
  (_, second) =>
    second ? b : a;
const host: Maker = (marker) => `${marker}.example.com`;
const url: Maker = (marker) => `https://${marker}.example.com`;
const email: Maker = (marker) => `${marker}@example.com`;
const path: Maker = (marker) => `/${marker}`;
const duration = either("30s", "45s");
const cron = either("0 3 * * *", "30 4 * * *");
// These addresses are reserved for documentation.
const address = either("192.0.2.10", "192.0.2.11");
const cidr = either("192.0.2.0/24", "198.51.100.0/24");

const byFormat: Record<string, Maker> = {
  "date-time": either("2040-01-01T00:00:00Z", "2041-01-01T00:00:00Z"),
  date: either("2040-01-01", "2041-01-01"),
  byte: (marker) => btoa(marker),
  uuid: (marker) => `00000000-0000-4000-8000-000000${marker.slice(-6)}`,
  ipv4: address,
  ipv6: either("2001:db8::1", "2001:db8::2"),
  hostname: host,
  uri: url,
  duration,
  email,
  cidr,
};

const byName: [RegExp, Maker][] = [
  [/\bpull policy$/, either("Always", "IfNotPresent")],
  [/\bservice type$/, either("NodePort", "ClusterIP")],
  [/\btraffic policy$/, either("Local", "Cluster")],
  [/\bpod management policy$/, either("Parallel", "OrderedReady")],
  [/\bdns policy$/, either("Default", "ClusterFirst")],
  [/\breclaim policy$/, either("Retain", "Delete")],
  [/\baccess modes?$/, either("ReadWriteMany", "ReadWriteOnce")],
  [/\bprotocol$/, either("TCP")],
  [/^when (deleted|scaled)$/, either("Delete", "Retain")],
  // These exist in every cluster that we start, and no others do.
  [/\bstorage class( name)?$/, either("standard")],
  [/\bservice account( name)?$/, either("default")],
  [/\bpriority class( name)?$/, either("system-cluster-critical")],
  [/\bconfig ?map( name)?$/, either("kube-root-ca.crt")],
  [/\btopology key$/, either("kubernetes.io/hostname", "topology.kubernetes.io/zone")],
  [/\b(log(ging)? level|verbosity)$/, either("debug", "info")],
  [/\blog(ging)? format$/, either("json", "text")],
  [/\b(schedule|cron)$/, cron],
  [/\btime ?zone$/, either("Etc/UTC", "Europe/Paris")],
  [/\b(timeout|interval|duration|period|ttl|delay|retention)$/, duration],
  [/\b(cidrs?|source ranges|subnets?)$/, cidr],
  [/\b(ips?|ip address(es)?)$/, address],
  [/\b(urls?|uri|endpoints?)$/, url],
  [/\b(hosts?|host ?names?|domains?|dns names?|fqdn|address(es)?|registry)( name)?$/, host],
  [/\b(repository|repo)$/, (marker) => `registry.example.com/${marker}`],
  [/\be ?mail$/, email],
  [/\b(paths?|dir|directory)$/, path],
  [/\bports?$/, either("18080", "18081")],
  [/\b(args|arguments|flags|opts|options)$/, (marker) => `--${marker}`],
  // A comment is valid in most formats of config files.
  [/\b(config(uration)?|conf|script)$/, (marker) => `# ${marker}`],
];

/** Only the operator knows which words these take, so a marker would be a bad value. */
const closedSet =
  /\b(type|mode|policy|strategy|kind|level|format|method|provider|engine|state|scheme|role|zone|api \w+)$/;

/** For a pattern that none of the likely values matches. */
const byTrial: Maker[] = [
  (marker) => marker,
  (marker) => marker.replace("-", ""),
  (marker) => marker.replace("-", "_").toUpperCase(),
  either("alpha", "beta"),
  either("Alpha", "Beta"),
  either("ALPHA", "BETA"),
  either("2", "3"),
  duration,
  either("2h", "3h"),
  either("2Gi", "3Gi"),
  either("2GB", "3GB"),
  either("60%", "70%"),
  either("1.2.3", "1.2.4"),
  either("v1.2.3", "v1.2.4"),
  either("03:00", "04:00"),
  ...[host, url, path, email, cron, address, cidr],
  (marker) => `${marker}.example.com:8080`,
];

/** Such as `^(a|b|c)$`, which is an enum in all but name. */
const alternativesIn = (pattern = "") =>
  /^\^?\(?(?:\?:)?([\w-]+(?:\|[\w-]+)+)\)?\$?$/.exec(pattern)?.[1]?.split("|") ?? [];

export function stringsFor(property: Property): string[] {
  const { schema, description } = property;
  const pattern = getString(schema, "pattern");
  const listed = [...alternativesIn(pattern), ...listedValues(description)];
  const said = currentOf(property) === undefined ? saidDefault(description) : undefined;
  // What the operator does anyway changes the least.
  if (listed.length > 0 && !isQuantity(property)) return listed.sort((a, b) => +(a === said) - +(b === said));

  const markers = markersOf(property);
  const both = (make: Maker) => markers.map((marker, i) => make(marker, i > 0));
  const format = getString(schema, "format") ?? "";
  const made = Object.hasOwn(byFormat, format) ? both(byFormat[format] as Maker) : likely(property, said, both);
  const isMarker = made === undefined;
  const [min, max] = [Math.min(numberIn(schema, "minLength") ?? 0, 1000), numberIn(schema, "maxLength") ?? Infinity];
  const sized = markers.map((marker) => (marker.length > max ? `t${marker.slice(1 - max)}` : marker).padEnd(min, "x"));
  const given = exampleValues(description);
  const found = isMarker ? [...given, ...sized] : made.length > 0 ? [...made, ...given] : given;
  return pattern && !found.some((one) => matches(pattern, one)) ? byTrial.flatMap(both) : found;
}

/** Nothing if any word will do. */
function likely(property: Property, said: string | undefined, both: (make: Maker) => string[]): string[] | undefined {
  const { words, parentWords } = property;
  const written = currentOf(property);
  const now = written === undefined ? (/\d/.test(said ?? "") ? said : undefined) : String(written);
  const name = /^(type|name|level|format)$/.test(words) ? `${parentWords} ${words}` : words;
  if (now !== undefined && (withUnit.test(now) || isQuantity(property))) return twice(now, grown);
  if (isQuantity(property)) {
    return /\bcpu\b/.test(words) ? ["100m", "150m"] : /\bmemory\b/.test(words) ? ["256Mi", "384Mi"] : ["2Gi", "3Gi"];
  }
  if (/\bimage( name)?$/.test(name)) return imagesFor(now, markersOf(property)[0]);
  if (now !== undefined && /^\d+$|^v?\d+(\.\d+){1,2}(-[\w.-]+)?$/.test(now)) return twice(now, nextVersion);
  if (/\btag$/.test(words)) return ["1.0.0", "1.0.1"];
  // An operator refuses a version that it does not know.
  if (/\bversion$/.test(words)) return [];
  if (/^(true|false)$/.test(now ?? "") || /^enabled?\b|\benabled?$/.test(words)) return ["true", "false"];
  if (now !== undefined && /^\s*[{[<]/.test(now)) return [];
  if (now?.includes("\n")) return both((marker) => `${now.trimEnd()}\n# ${marker}\n`);
  const make = byName.find(([pattern]) => pattern.test(name))?.[1];
  if (make) return both(make);
  if (now !== undefined && /^[a-z]+:\/\//.test(now))
    return both((marker) => `${now.split(":")[0]}://${host(marker, false)}`);
  if (now?.startsWith("/")) return both(path);
  return closedSet.test(words) || /\bcommand$/.test(words) ? [] : undefined;
}
