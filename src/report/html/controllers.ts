// What is known of each controller: its rights, what it watches, and what it asked for.
import type { ControllerRequest, GrantedRule, Permission, RunEvent } from "../../record/events.ts";
import { formatSource } from "../../util/errors.ts";
import type { PageController } from "./model.ts";
import { formatResource, isRoutine, isTaken, isWrite } from "./requests.ts";

export type ControllerEvent = Extract<RunEvent, { controller: string }>;

export const controllerName = ({ controller, origin }: ControllerEvent): string =>
  origin ? `${controller} (${origin})` : controller;

export class Controllers {
  readonly #all = new Map<string, PageController>();

  /** Gives what the timeline should say of it, if anything. */
  apply(event: ControllerEvent): string | undefined {
    const name = controllerName(event);
    const one = this.#all.get(name) ?? { name, watches: [], used: [], requests: { writes: 0, idle: 0, refused: 0 } };
    this.#all.set(name, one);
    switch (event.type) {
      case "controller-rights":
        one.rights = { user: event.user, rules: event.rules?.map(pageRule) };
        return `runs as ${event.user}`;
      case "watch-started": {
        const { namespace, selector } = event;
        const resource = formatResource(event);
        const scope = [namespace && `in ${namespace}`, selector && `with ${selector}`].filter(Boolean).join(" ");
        if (!one.watches.some((known) => known.resource === resource && known.scope === scope))
          one.watches.push({ resource, scope });
        return `watches ${resource} ${scope}`.trim();
      }
      case "permission-used":
        use(one, event);
        break;
      case "request":
        tally(one, event);
        break;
    }
    return undefined;
  }

  list(): PageController[] {
    for (const { used, watches } of this.#all.values())
      for (const list of [used, watches]) list.sort((a, b) => a.resource.localeCompare(b.resource));
    return [...this.#all.values()].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  }
}

function use({ used }: PageController, permission: Permission, isForbidden = false): void {
  const resource = formatResource(permission);
  let entry = used.find((known) => known.resource === resource);
  if (!entry) {
    entry = { resource, verbs: [], forbidden: [] };
    used.push(entry);
  }
  for (const verbs of isForbidden ? [entry.verbs, entry.forbidden] : [entry.verbs])
    if (!verbs.includes(permission.verb)) verbs.push(permission.verb);
}

function tally(one: PageController, request: ControllerRequest): void {
  const { count = 1, code, message = "", changes, verb } = request;
  // A quota, a webhook or a namespace in deletion also answers 403.
  use(one, request, code === 403 && message.includes(`cannot ${verb} resource`));
  if (!isTaken(request)) one.requests.refused += isRoutine(request) || code === 0 ? 0 : count;
  else if (isWrite(request)) {
    one.requests.writes += count;
    if (changes?.length === 0 && /^(update|patch)$/.test(verb)) one.requests.idle += count;
  }
}

function pageRule({ verbs, apiGroups, resources, resourceNames = [], role, namespace, source }: GrantedRule) {
  const all = apiGroups.flatMap((group) => resources.map((resource) => formatResource({ group, resource })));
  return {
    verbs: verbs.join(", "),
    resources: `${all.join(", ")}${resourceNames.length > 0 ? ` named ${resourceNames.join(", ")}` : ""}`,
    role: namespace ? `${role} in ${namespace}` : role,
    source: source && formatSource(source),
  };
}
