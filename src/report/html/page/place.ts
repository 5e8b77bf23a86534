// Keeps the reader's place in the address, so that a link, a reload and Back all return to it.
import { restoreFolds, toggledAt, toggledIn } from "./folds.ts";
import { link, numberIn, type PageView, type ViewName } from "./route.ts";

// Browsers limit how often the address may change.
const delayMs = 150;

export class Place {
  #shown: { name: ViewName; view: PageView; hash: string } | undefined;
  #timer = 0;
  /** Where each view was left, and the case that it was about then. */
  readonly #left = new Map<ViewName, { hash: string; case?: number }>();

  constructor(
    private readonly main: HTMLElement,
    private readonly onSaved: () => void,
  ) {
    for (const type of ["scroll", "toggle", "input", "change", "placechange"])
      main.addEventListener(type, () => this.#saveSoon(), true);
    // Before the click or the key can lead elsewhere.
    for (const type of ["pointerdown", "click"]) addEventListener(type, () => this.#timer && this.save(), true);
  }

  /** Says whether the address had a scroll position. */
  enter(name: ViewName, view: PageView, parameters: URLSearchParams): boolean {
    this.#shown = { name, view, hash: location.hash };
    restoreFolds(this.main, toggledAt(parameters));
    const y = numberIn(parameters, "y");
    this.main.scrollTop = y ?? 0;
    this.#remember();
    return y !== undefined;
  }

  save(): void {
    clearTimeout(this.#timer);
    this.#timer = 0;
    // The address may already be that of the next view.
    if (this.#shown?.hash !== location.hash) return;
    const { name, view } = this.#shown;
    const place =
      name === "timeline"
        ? {}
        : { open: toggledIn(this.main).join("."), y: Math.round(this.main.scrollTop) || undefined };
    const hash = link(name, { ...place, ...view.parameters?.() });
    if (hash !== location.hash) history.replaceState(null, "", hash);
    this.#shown.hash = location.hash;
    this.#remember();
  }

  /** A tab leads to where its view was left, unless the reader has since turned to another case. */
  addressOf(name: ViewName, forCase: (id: number) => string | undefined): string {
    const id = this.#shown?.view.case?.();
    const left = this.#left.get(name);
    return (id !== undefined && left?.case !== id && forCase(id)) || left?.hash || link(name);
  }

  #remember(): void {
    if (!this.#shown) return;
    const { name, view, hash } = this.#shown;
    this.#left.set(name, { hash: hash.startsWith(`#${name}`) ? hash : link(name), case: view.case?.() });
    this.onSaved();
  }

  #saveSoon(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), delayMs);
  }
}
