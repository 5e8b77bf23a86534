// x509_decode: a certificate or a request, with the fields of Go's crypto/x509 as its JSON has them.

import { fromInteger, type Json, type JsonMap } from "../../../data/json.ts";
import { decodeUtf8, encodeUtf8 } from "../../go/text.ts";
import { escapedPathOf, parseUrl } from "../../go/url.ts";
import { formatIpAddress, isMappedIPv4 } from "../address.ts";
import { FatalError } from "../errors.ts";
import { withIntegers } from "../json.ts";
import { spend } from "../limits.ts";
import {
  derIdentifier,
  derInteger,
  derText,
  derTime,
  type Element,
  elementsOf,
  inside,
  malformed,
  needed,
} from "./der.ts";
import { BadArgument, type Builtins, fn } from "./signature.ts";

interface Extension {
  id: string;
  isCritical: boolean;
  bytes: Buffer;
}

const rsa = "1.2.840.113549.1.1.";
const signatureAlgorithms: Record<string, number> = {
  [`${rsa}4`]: 2,
  [`${rsa}5`]: 3,
  [`${rsa}11`]: 4,
  [`${rsa}12`]: 5,
  [`${rsa}13`]: 6,
  "1.2.840.10045.4.1": 9,
  "1.2.840.10045.4.3.2": 10,
  "1.2.840.10045.4.3.3": 11,
  "1.2.840.10045.4.3.4": 12,
  "1.3.101.112": 16,
};
/** In the order of Go's numbers for them. */
const keyPurposes = [
  "2.5.29.37.0",
  ...Array.from({ length: 9 }, (_, i) => `1.3.6.1.5.5.7.3.${i + 1}`),
  ...["1.3.6.1.4.1.311.10.3.3", "2.16.840.1.113730.4.1", "1.3.6.1.4.1.311.2.1.22", "1.3.6.1.4.1.311.61.1.1"],
];
const ids = {
  subjectKey: "2.5.29.14",
  keyUsage: "2.5.29.15",
  alternativeNames: "2.5.29.17",
  basicConstraints: "2.5.29.19",
  revocationLists: "2.5.29.31",
  policies: "2.5.29.32",
  authorityKey: "2.5.29.35",
  purposes: "2.5.29.37",
  authorityAccess: "1.3.6.1.5.5.7.1.1",
};
const constraintIds = ["2.5.29.30", "2.5.29.33", "2.5.29.36", "2.5.29.54"];
const constraintLists =
  `PermittedDNSDomains ExcludedDNSDomains PermittedIPRanges ExcludedIPRanges PermittedEmailAddresses
  ExcludedEmailAddresses PermittedURIDomains ExcludedURIDomains PolicyMappings`.split(/\s+/);
const tags = {
  boolean: 1,
  integer: 2,
  first: 0xa0,
  extensions: 0xa3,
  keyId: 0x80,
  email: 0x81,
  dns: 0x82,
  uri: 0x86,
  ip: 0x87,
};

const base64 = (bytes: Buffer | undefined) => bytes?.toString("base64") ?? null;
const orNull = (list: Json[]) => (list.length > 0 ? list : null);
const arcsOf = (id: string) => id.split(".").map(Number);
const tagged = (elements: Element[], tag: number) => elements.filter((element) => element.tag === tag);
const unsupported = (what: string) => new FatalError(`x509_decode() here does not support ${what}`);

function nameOf(name: Element | undefined): JsonMap {
  const pairs = inside(name)
    .flatMap(inside)
    .map(inside)
    .map(([id, value]) => [derIdentifier(id), derText(value)] as const);
  const all = (arc: number) => pairs.filter(([id]) => id === `2.5.4.${arc}`).map(([, value]) => value);
  const lists = {
    Country: 6,
    Organization: 10,
    OrganizationalUnit: 11,
    Locality: 7,
    Province: 8,
    StreetAddress: 9,
    PostalCode: 17,
  };
  return {
    ...Object.fromEntries(Object.entries(lists).map(([field, arc]) => [field, orNull(all(arc))])),
    SerialNumber: all(5).at(-1) ?? "",
    CommonName: all(3).at(-1) ?? "",
    Names: orNull(pairs.map(([id, Value]) => ({ Type: arcsOf(id), Value }))),
    ExtraNames: null,
  };
}

function extensionsOf(list: Element | undefined): Extension[] {
  return inside(list)
    .map(inside)
    .map((parts) => ({
      id: derIdentifier(parts[0]),
      isCritical: tagged(parts, tags.boolean).some(({ content }) => content[0]),
      bytes: needed(parts.at(-1)).content,
    }));
}

function extensionValue(extensions: Extension[], id: string): Element | undefined {
  return extensions.filter((extension) => extension.id === id).flatMap(({ bytes }) => elementsOf(bytes))[0];
}

function addressOf({ content }: Element): string {
  if (content.length !== 4 && content.length !== 16) throw malformed();
  const address = { width: content.length === 4 ? 32 : 128, bits: BigInt(`0x${content.toString("hex")}`) } as const;
  return formatIpAddress(isMappedIPv4(address) ? { width: 32, bits: address.bits & 0xffffffffn } : address);
}

function uriOf(element: Element): JsonMap {
  const url = parseUrl(encodeUtf8(derText(element)));
  if (url.userinfo || url.fragment || escapedPathOf(url) !== url.path)
    throw unsupported("URIs with a user, a fragment or escapes");
  const parts = { Scheme: url.scheme, Opaque: url.opaque, Host: url.host, Path: url.path, RawQuery: url.query };
  return {
    ...Object.fromEntries(Object.entries(parts).map(([field, bytes]) => [field, decodeUtf8(bytes)])),
    ...{ User: null, Fragment: "", RawPath: "", RawFragment: "", ForceQuery: false },
    OmitHost: url.host === "" && /^[^:]+:\/(?!\/)/.test(derText(element)),
  };
}

/** What certificates and requests have in common. */
function commonFields(whole: Element, subject: Element | undefined, key: Element | undefined, extensions: Extension[]) {
  const [, algorithm, signature] = inside(whole);
  const [keyAlgorithm, keyBits] = inside(key);
  if (derIdentifier(inside(keyAlgorithm)[0]) !== `${rsa}1`) throw new BadArgument("Chainsaw decodes only RSA keys");
  const [modulus, exponent] = inside(elementsOf(needed(keyBits).content.subarray(1))[0]);
  const SignatureAlgorithm = signatureAlgorithms[derIdentifier(inside(algorithm)[0])];
  if (SignatureAlgorithm === undefined) throw unsupported("this signature algorithm");
  const names = inside(extensionValue(extensions, ids.alternativeNames));
  return {
    Raw: base64(whole.raw),
    RawSubjectPublicKeyInfo: base64(key?.raw),
    RawSubject: base64(subject?.raw),
    Signature: base64(needed(signature).content.subarray(1)),
    SignatureAlgorithm,
    PublicKeyAlgorithm: 1,
    PublicKey: { N: String(derInteger(modulus)), E: Number(derInteger(exponent)) },
    Subject: nameOf(subject),
    Extensions: orNull(
      extensions.map(({ id, isCritical, bytes }) => ({ Id: arcsOf(id), Critical: isCritical, Value: base64(bytes) })),
    ),
    ExtraExtensions: null,
    DNSNames: orNull(tagged(names, tags.dns).map(derText)),
    EmailAddresses: orNull(tagged(names, tags.email).map(derText)),
    IPAddresses: orNull(tagged(names, tags.ip).map(addressOf)),
    URIs: orNull(tagged(names, tags.uri).map(uriOf)),
  };
}

function extensionFields(extensions: Extension[]): JsonMap {
  if (extensions.some(({ id }) => constraintIds.includes(id))) throw unsupported("name or policy constraints");
  const value = (name: keyof typeof ids) => extensionValue(extensions, ids[name]);
  const usage = value("keyUsage")?.content.subarray(1) ?? [];
  const usageBits = Array.from({ length: 9 }, (_, bit) => (((usage[bit >> 3] ?? 0) >> (7 - (bit & 7))) & 1) << bit);
  const purposes = inside(value("purposes")).map(derIdentifier);
  const basic = value("basicConstraints");
  const [maxPath] = tagged(inside(basic), tags.integer).map(derInteger);
  const access = (method: number) =>
    inside(value("authorityAccess"))
      .map(inside)
      .filter(([id]) => derIdentifier(id) === `1.3.6.1.5.5.7.48.${method}`);
  const points = [1, 2].reduce(
    (found) => tagged(found, tags.first).flatMap(inside),
    inside(value("revocationLists")).flatMap(inside),
  );
  const policies = inside(value("policies")).map((policy) => derIdentifier(inside(policy)[0]));
  const unhandled = extensions.filter(({ id, isCritical }) => isCritical && !Object.values(ids).includes(id));
  return {
    KeyUsage: usageBits.reduce((all, bit) => all | bit),
    UnhandledCriticalExtensions: orNull(unhandled.map(({ id }) => arcsOf(id))),
    ExtKeyUsage: orNull(purposes.map((id) => keyPurposes.indexOf(id)).filter((number) => number >= 0)),
    UnknownExtKeyUsage: orNull(purposes.filter((id) => !keyPurposes.includes(id)).map(arcsOf)),
    BasicConstraintsValid: basic !== undefined,
    IsCA: tagged(inside(basic), tags.boolean).some(({ content }) => content[0]),
    MaxPathLen: basic ? Number(maxPath ?? -1) : 0,
    MaxPathLenZero: maxPath === 0n,
    SubjectKeyId: base64(value("subjectKey")?.content),
    AuthorityKeyId: base64(tagged(inside(value("authorityKey")), tags.keyId)[0]?.content),
    OCSPServer: orNull(tagged(access(1).flat(), tags.uri).map(derText)),
    IssuingCertificateURL: orNull(tagged(access(2).flat(), tags.uri).map(derText)),
    CRLDistributionPoints: orNull(tagged(points, tags.uri).map(derText)),
    PolicyIdentifiers: orNull(policies.map(arcsOf)),
    Policies: orNull(policies),
    PermittedDNSDomainsCritical: false,
    ...Object.fromEntries(constraintLists.map((field) => [field, null])),
    ...{ InhibitAnyPolicy: 0, InhibitPolicyMapping: 0, RequireExplicitPolicy: 0 },
    ...{ InhibitAnyPolicyZero: false, InhibitPolicyMappingZero: false, RequireExplicitPolicyZero: false },
  };
}

function certificateOf(whole: Element): JsonMap {
  const signed = needed(inside(whole)[0]);
  const parts = inside(signed);
  const version = parts[0]?.tag === tags.first ? derInteger(inside(parts.shift())[0]) : 0n;
  const [serial, , issuer, validity, subject, key] = parts;
  const extensions = extensionsOf(inside(tagged(parts, tags.extensions)[0])[0]);
  return {
    ...commonFields(whole, subject, key, extensions),
    ...extensionFields(extensions),
    RawTBSCertificate: base64(signed.raw),
    RawIssuer: base64(issuer?.raw),
    Version: Number(version) + 1,
    SerialNumber: fromInteger(derInteger(serial)),
    Issuer: nameOf(issuer),
    NotBefore: derTime(inside(validity)[0]),
    NotAfter: derTime(inside(validity)[1]),
  };
}

function requestOf(whole: Element): JsonMap {
  const signed = needed(inside(whole)[0]);
  const [version, subject, key, attributes] = inside(signed);
  const wantsExtensions = "1.2.840.113549.1.9.14";
  const asked = inside(attributes)
    .map(inside)
    .find(([id]) => derIdentifier(id) === wantsExtensions);
  const extensions = extensionsOf(inside(asked?.[1])[0]);
  // Go reads each extension as a type and a value, and for a critical one that value is the flag.
  const pairs = extensions.map(({ id, isCritical, bytes }) => ({
    Type: arcsOf(id),
    Value: isCritical || base64(bytes),
  }));
  return {
    ...commonFields(whole, subject, key, extensions),
    RawTBSCertificateRequest: base64(signed.raw),
    Version: Number(derInteger(version)),
    Attributes: asked ? [{ Type: arcsOf(wantsExtensions), Value: [pairs] }] : null,
  };
}

export const certificates: Builtins = {
  x509_decode: fn(["string"], (text) => {
    spend(text.length);
    const [, label, body = ""] = /^-----BEGIN ([A-Z\d ]+)-----[ \t\r]*\n([\w+/=\s]*)-----END \1-----/m.exec(text) ?? [];
    const read = label === "CERTIFICATE" ? certificateOf : label === "CERTIFICATE REQUEST" ? requestOf : undefined;
    if (!read) throw new BadArgument("the text does not start with a certificate or a request in PEM");
    const [whole, extra] = elementsOf(Buffer.from(body, "base64"));
    if (extra) throw malformed();
    return withIntegers(read(needed(whole)));
  }),
};
