/** A map that forgets what was set longest ago, so that a long run's memory stays flat. */
export class Recent<Key, Value> extends Map<Key, Value> {
  readonly #most: number;

  constructor(most = 5000) {
    super();
    this.#most = most;
  }

  override set(key: Key, value: Value): this {
    this.delete(key);
    super.set(key, value);
    if (this.size > this.#most) this.delete(this.keys().next().value as Key);
    return this;
  }
}
