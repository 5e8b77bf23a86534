import fc from "fast-check";
import { expect, test } from "vitest";
import { formatValue } from "../../../src/data/values.ts";
import { Secrets } from "../../../src/record/secrets.ts";
import { ValueIndex } from "../../../src/record/value-index.ts";
import { forAll } from "../../support/property.js";

const base64 = (text) => Buffer.from(text).toString("base64");

function knowing(fields) {
  const secrets = new Secrets();
  secrets.learnFrom({ apiVersion: "v1", kind: "Secret", ...fields });
  return secrets;
}

test("a value is hidden as text, in base64 and as a difference shows it", () => {
  const value = fc.string({ minLength: 4 }).map((text) => `Q${text}Z`);
  forAll(value, fc.boolean(), (password, encoded) => {
    const secrets = knowing(encoded ? { data: { password: base64(password) } } : { stringData: { password } });
    expect(secrets.hideIn(`<${password}> <${base64(password)}>`)).toBe("<***> <***>");
    expect(secrets.hideIn(formatValue(password))).toBe('"***"');
  });
});

test("each line of a value is hidden by itself, and the longest value first", () => {
  const secrets = knowing({
    stringData: { "tls.key": "line-one\r\nline-two\n", a: "prefix-1", b: "prefix-1-and-more" },
  });
  expect(secrets.hideIn("line-two, line-one, prefix-1-and-more")).toBe("***, ***, ***");
});

test("what names things, what is too short, and other kinds are left alone", () => {
  const text = "postgres-admin true abc";
  expect(knowing({ stringData: { username: "postgres-admin", enabled: "true", size: "abc" } }).hideIn(text)).toBe(text);
  expect(knowing({ kind: "ConfigMap", stringData: { token: "postgres-admin" } }).hideIn(text)).toBe(text);
});

test("every text of an event is searched", () => {
  const secrets = knowing({ stringData: { token: "hush" } });
  const problem = {
    message: "hush",
    notes: ["hush"],
    output: "hush",
    differences: [{ path: [], expected: "hush", actual: "hush" }],
  };
  const events = [
    { type: "log", text: "hush" },
    { type: "warning", message: "hush" },
    { type: "step-finished", problems: [problem] },
    { type: "run-finished", problems: [problem] },
  ];
  const hidden = events.map((event) => secrets.hideInFields(event));
  expect(JSON.stringify(hidden)).toBe(JSON.stringify(events).replaceAll("hush", "***"));
});

test("a value is hidden inside longer base64, and however it is percent-encoded", () => {
  const password = fc.stringMatching(/^[a-z0-9 @:/&!*()+=é]{6,30}$/).map((text) => `Q${text}Z`);
  forAll(password, fc.stringMatching(/^[a-z]{0,7}$/), (value, user) => {
    const secrets = knowing({ stringData: { anything: value } });
    const encoded = base64(`${user}:${value}\n`);
    expect(secrets.hideIn(encoded)).toContain("***");
    expect(secrets.hideIn(encoded).length).toBeLessThan(user.length * 2 + 14);
    const escaped = [
      encodeURIComponent(value),
      new URLSearchParams({ a: value }).toString().slice(2),
      encodeURI(value),
    ];
    for (const form of escaped)
      expect(secrets.hideIn(`see db://app:${form}@host now`)).toBe("see db://app:***@host now");
  });
});

test.for([
  [{ pin: "Zq81xw7" }, "aZq81xw7b WnE4MXh3Nw==", "a***b ***"],
  [{ code: "4821" }, "pin 4821, not 148210; NDgyMQ==", "pin ***, not 148210; ***"],
  [{ password: "abc" }, "abc abcd YWJj", "*** abcd ***"],
  [{ username: "postgres" }, "postgres cG9zdGdyZXM=", "postgres ***"],
  [{ a: "left-middle", b: "middle-right" }, "left-middle-right", "***"],
  [
    { config: "kind: Config\nenabled: true\ndb_password: s3cret\n" },
    "kind: Config, enabled: true, s3cret",
    "kind: Config, enabled: true, ***",
  ],
  [{ url: "postgres://app:p%40ssw0rd@db" }, "p@ssw0rd", "***"],
  [{ json: '{"auths":{"r":{"password":"t0ps3cret"}}}' }, "t0ps3cret", "***"],
  [{ a: "a<b&c>d-e" }, '"a\\u003cb\\u0026c\\u003ed-e"', '"***"'],
])("with %j, %j becomes %j", ([stringData, text, masked]) => {
  expect(knowing({ stringData }).hideIn(text)).toBe(masked);
});

test("a signed token and a private key are hidden though no Secret holds them", () => {
  const token = [{ alg: "RS256" }, { sub: "someone" }].map((part) =>
    Buffer.from(JSON.stringify(part)).toString("base64url"),
  );
  const key = `-----BEGIN EC PRIVATE KEY-----\n${"Ab9+".repeat(16)}\nAb==\n-----END EC PRIVATE KEY-----`;
  expect(new Secrets().hideIn(`${token.join(".")}.c2lnbmF0dXJl ${key}`)).toBe(
    "*** -----BEGIN EC PRIVATE KEY-----\n***\n-----END EC PRIVATE KEY-----",
  );
});

test.for([
  "kubectl create secret generic db --from-literal=password='hunter2-x'",
  `apiVersion: v1\ndata:\n  password: ${base64("hunter2-x")}\nkind: Secret\n`,
  JSON.stringify({ data: { password: base64("hunter2-x") }, kind: "Secret" }, null, 4),
])("a Secret is learnt from the text %j", (text) => {
  const secrets = new Secrets();
  secrets.learnFromText(text);
  expect(secrets.hideIn("hunter2-x")).toBe("***");
});

test("the index finds just what a plain search does", () => {
  const word = (minLength, maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "😀"), minLength, maxLength });
  forAll(fc.uniqueArray(word(4, 7), { maxLength: 8 }), word(0, 60), (values, text) => {
    const index = new ValueIndex();
    for (const value of values) index.add(value);
    const plain = values.flatMap((value) =>
      Array.from({ length: text.length }, (_, at) =>
        text.startsWith(value, at) ? `${at},${at + value.length}` : [],
      ).flat(),
    );
    expect(index.find(text).map(String).sort()).toEqual(plain.sort());
  });
});
