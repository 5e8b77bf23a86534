import fc from "fast-check";
import { expect, test } from "vitest";
import { formatValue } from "../../../src/data/values.ts";
import { Secrets } from "../../../src/record/secrets.ts";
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
  expect(knowing({ stringData: { username: "postgres-admin", enabled: "true", token: "abc" } }).hideIn(text)).toBe(
    text,
  );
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
  const hidden = events.map((event) => secrets.hideInEvent(event));
  expect(JSON.stringify(hidden)).toBe(JSON.stringify(events).replaceAll("hush", "***"));
});
