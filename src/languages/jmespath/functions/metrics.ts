// Prometheus' text format, read into the samples that Chainsaw gives. It regroups histograms and summaries: each
// gets a sum and a count, a histogram gets a last bucket, and `le` and `quantile` are written anew.
import { parseFloat64, withinInt64 } from "../../go/parse-number.ts";
import { FatalError } from "../errors.ts";
import { spend } from "../limits.ts";
import { compareUtf8, formatFloat, formatPlainFloat } from "../text.ts";
import { JpStruct, type JpValue, Named, TypedMap, typedList } from "../values.ts";
import { BadArgument, type Builtins, fn } from "./signature.ts";

type Labels = [name: string, value: string][];

interface Sample {
  labels: Labels;
  value: number;
  milliseconds: bigint;
}

/** The samples of a histogram or summary that share their other labels. */
interface Group {
  labels: Labels;
  steps: { bound: number; value: number }[];
  sum: number;
  count: number;
  milliseconds: bigint;
}

interface Family {
  name: string;
  type?: string;
  hasHelp?: boolean;
  groups: Map<string, Group>;
}

const metricName = /[A-Za-z_:][\w:]*/.source;
const commentLine = new RegExp(`^#[ \\t]*(HELP|TYPE)[ \\t]+(${metricName})?([ \\t]*)(.*)$`, "s");
const labelPair = /[ \t]*([A-Za-z_]\w*|"[A-Za-z_]\w*")[ \t]*=[ \t]*"((?:[^"\\]|\\["\\n])*)"[ \t]*(?:,|(?=\}))/gy;
const sampleStart = new RegExp(`^(${metricName})[ \\t]*(\\{?)`);
const types = /^(counter|gauge|summary|untyped|(gauge_?)?histogram)$/;
const byName = (labels: Labels) => labels.toSorted(([a], [b]) => compareUtf8(a, b));
const stepLabel = ({ type = "" }: Family) => (type === "summary" ? "quantile" : type.endsWith("histogram") ? "le" : "");

class MetricsReader {
  readonly #families = new Map<string, Family>();
  readonly #samples: Sample[] = [];
  #line = 0;

  constructor(readonly now: bigint) {}

  read(text: string): Sample[] {
    const lines = text.split("\n").map((line) => line.replace(/^[ \t]+/, ""));
    for (const line of lines) {
      this.#line++;
      if (line === "") continue;
      if (this.#line === lines.length) throw this.#fault("it does not end in a newline");
      if (line.startsWith("#")) this.#comment(line);
      else this.#sample(line);
    }
    return [...this.#samples, ...[...this.#families.values()].flatMap(samplesOfGroups)];
  }

  #comment(line: string): void {
    const [, keyword, name, gap, rest] = commentLine.exec(line) ?? [];
    if (!keyword || (!gap && !rest)) return;
    if (!name || !gap) throw this.#fault("it has no metric's name");
    const family = this.#familyOf(name);
    if (!rest) return;
    if (keyword === "HELP") {
      if (family.hasHelp) throw this.#fault("the metric already has a HELP line");
      if (rest.replace(/\\["\\n]|\\$/g, "").includes("\\")) throw this.#fault("it has an unknown escape");
      family.hasHelp = true;
    } else {
      if (family.type) throw this.#fault("the metric already has a type or samples");
      if (!types.test(rest.toLowerCase())) throw this.#fault("it has an unknown type");
      family.type = rest.toLowerCase();
    }
  }

  #familyOf(name: string): Family {
    const whole = this.#families.get(name.replace(/(?<=.)_(sum|count|bucket)$/, ""));
    const isPart = whole && (stepLabel(whole) === "le" || (whole.type === "summary" && !name.endsWith("_bucket")));
    const family = this.#families.get(name) ?? (isPart ? whole : { name, groups: new Map() });
    this.#families.set(family.name, family);
    return family;
  }

  #sample(line: string): void {
    if (/^["{]/.test(line)) throw new FatalError("x_metrics_decode() here does not support a metric's name in quotes");
    const [start = "", name, brace] = sampleStart.exec(line) ?? [];
    const pairs = brace ? [...line.slice(start.length).matchAll(labelPair)] : [];
    const rest = line.slice(pairs.reduce((length, [pair]) => length + pair.length, start.length));
    const [, close = "", number, time] = /^(?:[ \t]*(\})[ \t]*)?([^ \t]+)(?:[ \t]+([+-]?\d{1,19}))?$/.exec(rest) ?? [];
    if (!name || !number || close.length !== brace?.length) throw this.#fault("it is not a sample");
    const labels: Labels = pairs.map(([, key = "", value = ""]) => [key.replaceAll('"', ""), unescapeLabel(value)]);
    if (new Set(["__name__", ...labels.map(([key]) => key)]).size <= labels.length)
      throw this.#fault("a label repeats");
    const value = this.#number(number);
    const milliseconds = time === undefined ? undefined : withinInt64(BigInt(time.replace("+", "")));
    if (time !== undefined && milliseconds === undefined) throw this.#fault("its time is out of range");

    const family = this.#familyOf(name);
    family.type ??= "untyped";
    const step = stepLabel(family);
    if (!step) {
      this.#samples.push({ labels: [["__name__", name], ...labels], value, milliseconds: milliseconds ?? this.now });
      return;
    }
    const others = byName(labels.filter(([key]) => key !== step));
    const key = JSON.stringify(others);
    const group = family.groups.get(key) ?? { labels: others, steps: [], sum: 0, count: 0, milliseconds: this.now };
    family.groups.set(key, group);
    group.milliseconds = milliseconds ?? group.milliseconds;
    const bound = this.#number(labels.find(([label]) => label === step)?.[1] ?? "NaN");
    const suffix = name.slice(family.name.length);
    if (suffix === "_sum") group.sum = value;
    else if (suffix !== "_count" && Number.isNaN(bound)) return;
    else if (step === "le" && value < 0) throw this.#fault("a histogram's count is negative");
    else if (suffix === "_count") group.count = step === "le" ? value : Math.trunc(value);
    else group.steps.push({ bound, value });
  }

  #number(text: string): number {
    const value = /[pP_]/.test(text) ? undefined : parseFloat64(text);
    if (value === undefined) throw this.#fault("it has text in place of a number");
    return value;
  }

  #fault(why: string): BadArgument {
    return new BadArgument(`line ${this.#line} is not in Prometheus' text format: ${why}`);
  }
}

const unescapeLabel = (text: string) => text.replace(/\\(.)/g, (_escape, letter) => (letter === "n" ? "\n" : letter));

function samplesOfGroups(family: Family): Sample[] {
  const step = stepLabel(family);
  return [...family.groups.values()].flatMap(({ labels, steps, sum, count, milliseconds }) => {
    const sample = (suffix: string, value: number, ...more: Labels): Sample => {
      return { labels: [["__name__", family.name + suffix], ...labels, ...more], value, milliseconds };
    };
    const isComplete = step !== "le" || steps.some(({ bound }) => bound === Infinity);
    const all = isComplete ? steps : [...steps, { bound: Infinity, value: count }];
    return [
      ...all.map(({ bound, value }) => sample(step === "le" ? "_bucket" : "", value, [step, formatFloat(bound)])),
      sample("_sum", sum),
      sample("_count", count),
    ];
  });
}

/** Fewer labels first. Then by the first label that differs, where one that lacks it comes first. */
function compareSamples(left: Sample, right: Sample): number {
  if (left.labels.length !== right.labels.length) return left.labels.length - right.labels.length;
  for (const [i, [name, value]] of left.labels.entries()) {
    const [otherName = "", otherValue = ""] = right.labels[i] ?? [];
    const order = compareUtf8(otherName, name) || compareUtf8(value, otherValue);
    if (order !== 0) return order;
  }
  return Number(left.milliseconds - right.milliseconds);
}

function structOf({ labels, value, milliseconds }: Sample): JpStruct {
  const metric = new TypedMap(
    "metric",
    labels.map(([name, text]) => [name, new Named("LabelValue", text)]),
  );
  const [text, seconds] = [formatPlainFloat(value), Number(milliseconds) / 1000];
  const fields = {
    Metric: metric,
    Value: new Named("SampleValue", value, { text, json: text }),
    Timestamp: new Named("Time", milliseconds, { text: formatPlainFloat(seconds), json: seconds }),
  };
  return new JpStruct("Sample", fields, { metric, value: [seconds, text] });
}

export const metrics: Builtins = {
  x_metrics_decode: fn(["string"], (text): JpValue => {
    spend(text.length / 2);
    const samples = new MetricsReader(BigInt(Date.now())).read(text);
    const sorted = samples.map((sample) => ({ ...sample, labels: byName(sample.labels) })).sort(compareSamples);
    return typedList(sorted.map(structOf));
  }),
};
