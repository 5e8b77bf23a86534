// Numbers that a user might write in place of the present one, the likeliest first.
import { saidDefault } from "./descriptions.ts";
import { currentOf, hashOf, type Property } from "./property.ts";
import { numberIn } from "./schema.ts";

export const isReplicas = ({ words, parentWords }: Property): boolean =>
  !/available\b/.test(words) &&
  (/\b(replicas|instances|members|nodes|shards|(replica|node|member|instance|shard|pod) count|cluster size)$|^count$/.test(
    words,
  ) ||
    (words === "size" && !/\b(storage|volume|disk|cache|buffer|persistence|batch|pool)\b/.test(parentWords)));

export function numbersFor(property: Property): number[] {
  const { schema, description } = property;
  const written = Number(currentOf(property) ?? saidDefault(description));
  const now = Number.isFinite(written) ? written : undefined;
  const [min, max] = [numberIn(schema, "minimum"), numberIn(schema, "maximum")];
  const step = numberIn(schema, "multipleOf") ?? 1;
  const wanted = likely(property, now).map((value) => (step === 1 ? value : Math.ceil(value / step) * step));
  const isInBounds = (value: number) => value >= (min ?? -Infinity) && value <= (max ?? Infinity);
  if (wanted.filter(isInBounds).length > 1) return wanted.filter((value) => value !== now);
  const near = [now, min, max].flatMap((edge) => {
    const at = edge === undefined ? undefined : Math.round(edge / step) * step;
    return at === undefined ? [] : [at + step, at - step, at].filter((value) => value >= 0 || at < 0);
  });
  const middle = schema.type === "number" && min !== undefined && max !== undefined ? [(min + max) / 2] : [];
  return [...wanted, ...middle, ...near].filter((value) => value !== now);
}

function likely(property: Property, now: number | undefined): number[] {
  const { words, schema, seed, path } = property;
  if (isReplicas(property)) {
    if (now === undefined) return [3, 2, 0];
    // An odd count stays odd, since a quorum may need that.
    const step = now % 2 === 1 && !words.startsWith("min") ? 2 : 1;
    const up = Math.min(now + step, numberIn(schema, "maximum") ?? Infinity);
    return [up, now > step ? now - step : up, 0];
  }
  if (/\bports?( number)?$/.test(words)) {
    // Ports of one application are often neighbours, so the next one may be taken.
    const port = 10_000 + (Number.parseInt(hashOf(seed, ...path).slice(0, 6), 16) % 10_000);
    return [port, port + 1];
  }
  if (/\b(run as (user|group)|fs group|uid|gid)$/.test(words)) return [1001, 1002];
  if (/\b(unavailable|available|surge|success threshold)\b/.test(words)) return [1, 2];
  if (/\b(percent(age)?|utili[sz]ation)\b/.test(words)) return [60, 70];
  // A long delay would make the trial wait.
  if (/\b(delay|min ready|grace)\b/.test(words)) return [1, 2];
  if (now === undefined) return /\b(mb|mi|bytes|memory|ms|millis\w*)\b/.test(words) ? [256, 512] : [5, 10];
  if (!Number.isInteger(now)) return [now / 2, now * 2];
  return now > 0 ? [now < 4 ? now + 1 : now * 2, now < 4 ? now + 2 : now + 1] : [1, 2];
}
