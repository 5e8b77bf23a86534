// The config's `monitors` field and its overrides, checked and compiled into the monitors' settings.

import { statSync } from "node:fs";
import { dirname, parse, resolve } from "node:path";
import { isMap, type JsonPath } from "../data/json.ts";
import type { Locate } from "../data/positions.ts";
import { locator } from "../data/positions.ts";
import { toMs } from "../formats/common/schema-parts.ts";
import { builtInMonitors } from "../monitors/built-in/index.ts";
import {
  defaultThresholds,
  type Endpoint,
  type Exception,
  type MonitorSettings,
  type Pattern,
  type UserModule,
} from "../monitors/framework/settings.ts";
import { messageOf, type Source, UserError } from "../util/errors.ts";
import { didYouMean } from "../util/spelling.ts";
import type { MonitorFields } from "./monitor-schema.ts";
import type { MonitorConfig } from "./run-config.ts";

type Located = { fields: MonitorFields; at: Locate };

const minSampleMs = 20;

/** Gives nothing if monitors are off. A mistake in the config is an error even then. */
export async function monitorSettings(given: MonitorConfig): Promise<MonitorSettings | undefined> {
  const { fields = {}, overrides = {} } = given;
  const at = locator(given.positions, "monitors");
  const config = { fields, at };
  const modules = modulesOf(config);
  const all = [...builtInMonitors, ...modules.map(({ name }) => name)];
  const known = (name: string, source: Source | undefined) => {
    if (all.includes(name)) return name;
    const hint = didYouMean(name, all) || `; the monitors are ${all.join(", ")}`;
    throw new UserError(`there is no monitor ${JSON.stringify(name)}${hint}`, source);
  };
  const listed = (field: "only" | "disable") => fields[field]?.map((name, i) => known(name, at(field, i)));
  const overridden = (names: string[] | undefined) => names?.map((name) => known(name.trim(), undefined));
  const [only, disabled] = [listed("only"), listed("disable")];
  const chosen = overridden(overrides.only) ?? only ?? all;
  // A monitor that an override asks for runs, whatever the file says.
  const left = [...(overrides.only ? [] : (disabled ?? [])), ...(overridden(overrides.disable) ?? [])];
  const { disruption, podWait, leaderless, ...counts } = fields.thresholds ?? {};
  const atLeastMs = (field: "timeout" | "sampleInterval", least: number) => {
    const ms = toMs(fields[field]);
    if (ms !== undefined && ms < least) throw new UserError(`monitors.${field} must be at least ${least}ms`, at(field));
    return ms;
  };
  const badNamespace = overrides.namespaces?.find((name) => !/^[a-z0-9][a-z0-9-]*$/.test(name));
  if (badNamespace !== undefined) throw new UserError(`${JSON.stringify(badNamespace)} cannot name a namespace`);
  const secret = fields.kinds?.findIndex(({ apiVersion, kind }) => apiVersion === "v1" && /^secret$/i.test(kind)) ?? -1;
  if (secret >= 0) throw new UserError("monitors never watch Secrets", at("kinds", secret));
  const mode = overrides.mode ?? fields.mode ?? "report";
  const settings: MonitorSettings = {
    isEnforced: mode === "enforce",
    stability: overrides.stability ?? fields.stability ?? "stable",
    names: all.filter((name) => chosen.includes(name) && !left.includes(name)),
    namespaces: overrides.namespaces ?? fields.namespaces,
    kinds: fields.kinds ?? [],
    isExclusive: fields.exclusive ?? false,
    phaseTimeoutMs: atLeastMs("timeout", 100) ?? 30_000,
    sampleMs: atLeastMs("sampleInterval", minSampleMs) ?? 300,
    thresholds: {
      ...defaultThresholds,
      ...counts,
      disruption: toMs(disruption) ?? defaultThresholds.disruption,
      podWait: toMs(podWait) ?? defaultThresholds.podWait,
      leaderless: toMs(leaderless) ?? defaultThresholds.leaderless,
    },
    endpoints: endpointsOf(config),
    logPatterns: await Promise.all((fields.logPatterns ?? []).map((text, i) => compile(text, at("logPatterns", i)))),
    exceptions: await Promise.all(
      (fields.exceptions ?? []).map(async ({ monitor, reason, ...patterns }, i): Promise<Exception> => {
        known(monitor, at("exceptions", i, "monitor"));
        const compiled = Object.entries(patterns).map(async ([field, text]): Promise<[string, Pattern]> => {
          return [field, await compile(text, at("exceptions", i, field), field !== "message")];
        });
        return { monitor, reason, patterns: await Promise.all(compiled) };
      }),
    ),
    modules,
  };
  if (settings.isEnforced && settings.names.length === 0) {
    throw new UserError("no monitor is left to enforce; to run none, pass --monitors off");
  }
  return mode === "off" || mode === false ? undefined : settings;
}

/** In Go's syntax, as the suite's other patterns are, and so in time that grows only with the text. */
async function compile(text: string, source: Source | undefined, isWhole = false): Promise<Pattern> {
  const { RE2JS } = await import("re2js");
  try {
    const expression = RE2JS.compile(text);
    return { text, matches: (subject) => expression.matcher(subject)[isWhole ? "matches" : "find"]() };
  } catch (error) {
    throw new UserError(`${JSON.stringify(text)} is not a regular expression: ${messageOf(error)}`, source);
  }
}

function modulesOf({ fields, at }: Located): UserModule[] {
  const taken = new Set(builtInMonitors);
  return (fields.modules ?? []).map(({ path: written, name = parse(written).name, options = {} }, i) => {
    const source = at("modules", i, "path");
    const path = resolve(dirname(source?.file ?? "."), written);
    if (!statSync(path, { throwIfNoEntry: false })?.isFile())
      throw new UserError(`there is no file ${written}`, source);
    if (taken.has(name)) throw new UserError(`there is a monitor "${name}" already; give this one a name`, source);
    if (!isMap(options)) throw new UserError("a monitor's options must be a map", at("modules", i, "options"));
    taken.add(name);
    return { name, path, options };
  });
}

function endpointsOf({ fields, at }: Located): Endpoint[] {
  const taken = new Set<string>();
  return (fields.endpoints ?? []).map(({ name, url, service, contains, insecure, startsDown, budget }, i) => {
    const mistake = (message: string, ...path: JsonPath) =>
      new UserError(`the endpoint ${name} ${message}`, at("endpoints", i, ...path));
    if (taken.has(name)) throw mistake("is listed twice", "name");
    taken.add(name);
    if ((url === undefined) === (service === undefined)) throw mistake("needs either a url or a service");
    const common = { name, startsDown, budgetMs: toMs(budget) };
    if (url !== undefined) {
      // Not quoted, as it may hold a password.
      if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw mistake("needs an http:// or https:// URL", "url");
      return { ...common, target: { url: new URL(url), contains, insecure } };
    }
    const [, namespace, own] = /^([a-z0-9-]+)\/([a-z0-9-]+)$/.exec(service ?? "") ?? [];
    if (!namespace || !own) throw mistake("must name its service as NAMESPACE/NAME", "service");
    if (contains !== undefined || insecure !== undefined) throw mistake("takes contains and insecure only with a url");
    return { ...common, target: { namespace, service: own } };
  });
}
