// Properties whose change would make a correct operator look wrong.
import type { Json } from "../../data/json.ts";
import { saysItStops } from "./descriptions.ts";
import { type Property, typeAt } from "./property.ts";
import { satisfies } from "./schema.ts";

const stops = /\b(paused?|suspend(ed)?|unmanaged|hibernat\w+|dry run)\b|^management state$/;
const stopFlags = /\b(stop(ped)?|shut ?down|frozen|freeze|standby|offline|maintenance|reconcil\w+)\b|^managed$/;
/** They ask for something to be done once, so an update rightly differs from a creation. */
const actions = /^(trigger|force|replace)\b|\b(requested|restart(ed)? at|restart)$/;
/** They name what the cluster lacks, or what two trials cannot both have. */
const unavailable =
  /\b(node name|scheduler name|runtime class( name)?|host network|(host|node) ports?|cluster ips?|ip famil\w+|namespaces?|finalizers|owner references)$/;

export function isLeftOut(property: Property): boolean {
  const { words, description, schema, value } = property;
  // The schema cannot be the one that the server has.
  if (schema.type && value !== undefined && !satisfies({ type: schema.type }, value)) return true;
  if (stops.test(words) || actions.test(words) || unavailable.test(words)) return true;
  return typeAt(property) === "boolean" && (stopFlags.test(words) || saysItStops(description));
}

/** Of those in an enum. A Service of the type ExternalName needs other fields as well. */
export const isLeftOutValue = (value: Json): boolean =>
  typeof value === "string" && /^(|paused?|suspend(ed)?|unmanaged|stop(ped)?|ExternalName)$/i.test(value);

/** An example's value was written for another cluster, and would leave pods pending on this one. */
export const dependsOnCluster = ({ words }: Property): boolean =>
  /\b(storage class|priority class|node selector|node (affinity )?labels|affinity|topology|zones?|resources|service account)\b/.test(
    words,
  );

/** It names an object that the user would have to create first, so the operator may only wait. */
export const isReference = ({ words, parentWords }: Property): boolean =>
  !/\bpull secrets?\b/.test(`${parentWords} ${words}`) &&
  /\b(secrets?|config ?maps?|refs?|issuer|claim)( names?)?$/.test(words === "name" ? parentWords : words);
