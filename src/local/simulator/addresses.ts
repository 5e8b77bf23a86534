const size = 256 * 250;

/** Unique addresses in a /16. One that is given back is not used again until all the others have been. */
export class AddressPool {
  readonly #byOwner = new Map<string, string>();
  readonly #taken = new Set<string>();
  #next = 0;

  /** `prefix` is the first two numbers, such as `229.244`. */
  constructor(private readonly prefix: string) {}

  /** Notes an address that its owner already has. */
  hold(owner: string, address: string): void {
    this.release(owner);
    this.#byOwner.set(owner, address);
    this.#taken.add(address);
  }

  addressOf(owner: string): string {
    const held = this.#byOwner.get(owner);
    if (held) return held;
    for (let tried = 0; tried < size; tried++) {
      const index = this.#next++ % size;
      const address = `${this.prefix}.${Math.floor(index / 250)}.${(index % 250) + 2}`;
      if (this.#taken.has(address)) continue;
      this.hold(owner, address);
      return address;
    }
    throw new Error(`no address is left in ${this.prefix}.0.0/16`);
  }

  release(owner: string): void {
    this.#taken.delete(this.#byOwner.get(owner) ?? "");
    this.#byOwner.delete(owner);
  }
}
