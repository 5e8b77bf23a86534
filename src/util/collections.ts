/** `Map.prototype.getOrInsertComputed`, which Node 20 lacks. */
export function getOrInsert<Key, Value>(
  map: Pick<Map<Key, Value>, "get"> & { set(key: Key, value: Value): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
}

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);

/** For sorting. Unlike `localeCompare`, it gives the same order on every machine. */
export const compare = <T>(a: T, b: T): number => Number(a > b) - Number(a < b);

/** Each distinct item once. */
export function mostFrequentFirst<Item>(items: Iterable<Item>): Item[] {
  return [...groupBy(items, (item) => item)].sort(([, a], [, b]) => b.length - a.length).map(([item]) => item);
}

/** Drops the entry that was set longest ago when it is full, so that a long run's memory stays flat. */
export class BoundedMap<Key, Value> extends Map<Key, Value> {
  constructor(private readonly maxSize = 5000) {
    super();
  }

  override set(key: Key, value: Value): this {
    this.delete(key);
    super.set(key, value);
    if (this.size > this.maxSize) this.delete(this.keys().next().value as Key);
    return this;
  }
}
