// Kubernetes' named formats: `format.dns1123Label().validate(name)` has a value if the name is not one.
import { CelScalar, celFunc, celList } from "@bufbuild/cel";
import { method } from "../functions/method.ts";
import { opaqueType } from "../functions/opaque.ts";
import { spend } from "../limits.ts";
import { optional } from "./optionals.ts";
import { isRequestUrl } from "./urls.ts";

const { DYN, STRING } = CelScalar;
const format = opaqueType<string>("kubernetes.NamedFormat", Object.is);

type Test = (text: string) => boolean;

const isPart: Test = (text) => /^[a-z\d]([-a-z\d]*[a-z\d])?$/.test(text);
const isLabel: Test = (text) => text.length <= 63 && isPart(text);
const isSubdomain: Test = (text) => text.length <= 253 && text.split(".").every(isPart);
const isLetterLabel: Test = (text) => isLabel(text) && /^[a-z]/.test(text);
const isName: Test = (text) => text.length <= 63 && /^[A-Za-z\d]([\w.-]*[A-Za-z\d])?$/.test(text);

/** Kubernetes puts one letter in place of a final dash and the byte before it. */
const asPrefix =
  (test: Test): Test =>
  (text) =>
    test(text.replace(/[\0-\x7f]-$/, "a"));

const isDate: Test = (text) => /^\d{4}-\d\d-\d\d$/.test(text) && !!new Date(text).toJSON()?.startsWith(text);

const tests: Record<string, Test> = {
  dns1123Label: isLabel,
  dns1123Subdomain: isSubdomain,
  dns1035Label: isLetterLabel,
  dns1123LabelPrefix: asPrefix(isLabel),
  dns1123SubdomainPrefix: asPrefix(isSubdomain),
  dns1035LabelPrefix: asPrefix(isLetterLabel),
  qualifiedName(text) {
    const [first = "", name, extra] = text.split("/");
    return name === undefined ? isName(first) : extra === undefined && isSubdomain(first) && isName(name);
  },
  labelValue: (text) => text === "" || isName(text),
  uri: isRequestUrl,
  uuid: (text) => /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text),
  byte: (text) => text !== "" && text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text),
  date: isDate,
  datetime(text) {
    const [date = "", time = ""] = text.toLowerCase().split("t");
    return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d([^\n]\d+)?(z|[+-]\d\d:\d\d)$/.test(time);
  },
};

export const formatNames = Object.keys(tests);

export const formatFunctions = [
  ...formatNames.map((name) => celFunc(`format.${name}`, [], DYN, () => format.wrap(name))),
  celFunc("format.named", [STRING], DYN, (name) =>
    optional.wrap(formatNames.includes(name) ? format.wrap(name) : undefined),
  ),
  method("validate", [format.type, STRING], (named, text) => {
    spend(text.length);
    const name = format.unwrap(named);
    return optional.wrap(tests[name]?.(text) ? undefined : celList([`is not a valid ${name}`]));
  }),
];
