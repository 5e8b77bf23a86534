// Elements are built from nodes and never parsed from markup, so text from a cluster cannot inject HTML.

export type DomChild = Node | string | false | undefined | readonly DomChild[];

type Attributes = Record<string, string | number | boolean | undefined | (() => void)>;

/** `attributes` may be just the class. A function listens to the event of its name, as in `{ click() {} }`. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: string | Attributes = "",
  ...children: DomChild[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  const all = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
  for (const [name, value] of Object.entries(all)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  append(element, children);
  return element;
}

function append(parent: Element, child: DomChild): void {
  if (typeof child === "string" || child instanceof Node) parent.append(child);
  else if (child) for (const one of child) append(parent, one);
}

export function fill(parent: Element, ...children: DomChild[]): void {
  parent.replaceChildren();
  append(parent, children);
}

export function section(title: DomChild, ...children: DomChild[]): HTMLElement {
  return h("section", "", h("h2", "", title), children);
}

/** Has the address follow a change that made no event of its own. */
export function placeChanged(element: Element): void {
  element.dispatchEvent(new Event("placechange"));
}

/** Keys pressed in a field, or with a modifier, belong to the browser. */
export function isShortcut(event: KeyboardEvent): boolean {
  const isTyping = event.target instanceof Element && event.target.matches("input, select");
  return !(isTyping || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"));
}
