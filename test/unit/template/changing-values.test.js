// Functions whose result comes from the clock, chance or the environment.
import { createPrivateKey } from "node:crypto";
import { afterEach, expect, test, vi } from "vitest";
import { failure, render } from "./support.js";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

test("env and expandenv read the process's environment", () => {
  vi.stubEnv("TEMPLATE_TEST", "é$1");
  const source =
    '{{ env "TEMPLATE_TEST" }}|{{ env "toString" }}|{{ expandenv "$TEMPLATE_TEST ${TEMPLATE_TEST}s $ ${" }}';
  expect(render(source).text).toBe("é$1||é$1 é$1s $ ");
});

test("now, ago and dates of things that are not times follow the clock", () => {
  vi.stubEnv("TZ", "UTC");
  vi.useFakeTimers({ now: new Date("2030-05-06T07:08:09Z"), toFake: ["Date"] });
  expect(render('{{ now | date "2006-01-02 15:04:05" }} {{ htmlDate .Vars.n }}').text).toBe(
    "2030-05-06 07:08:09 2030-05-06",
  );
  expect(render('{{ now.Unix | add -3725 | ago }} {{ now | dateModify "-49h" | durationRound }}').text).toBe(
    "1h2m5s 2d",
  );
  expect(render("{{ now }}").text).toMatch(/^2030-05-06 07:08:09(\.\d+)? \+0000 UTC m=\+\d+\.\d{9}$/);
});

test.each([
  ["randAlphaNum 200", /^(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[A-Za-z\d]{200}$/],
  ["randAlpha 200", /^[A-Za-z]{200}$/],
  ["randNumeric 200", /^\d{200}$/],
  ["randAscii 200", /^(?=.*\W)[ -~]{200}$/],
  ["randBytes 31", /^[A-Za-z\d+/]{42}==$/],
  ["uuidv4", /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/],
  ['encryptAES "key" "text"', /^[A-Za-z\d+/]{43}=$/],
  ['shuffle (repeat 40 "aé")', /^(?=(?:é*a){40}é*$)[aé]{80}$/],
])("%s has its form and differs each time", (call, form) => {
  const [first, second] = [render(`{{ ${call} }}`).text, render(`{{ ${call} }}`).text];
  expect(first).toMatch(form);
  expect(second).not.toBe(first);
});

test("randInt gives each number from the first up to the second", () => {
  expect(new Set(render("{{ range 300 }}{{ randInt 1 4 }}{{ end }}").text)).toEqual(new Set("123"));
  expect(failure("{{ randInt 1 1 }}").message).toContain("must be above the first");
  expect(render("{{ randAlpha -1 }}").text).toBe("");
});

test.each([
  ["ecdsa", "EC PRIVATE KEY", "ec"],
  ["ed25519", "PRIVATE KEY", "ed25519"],
  ["rsa", "RSA PRIVATE KEY", "rsa"],
])("genPrivateKey makes an %s key", (type, label, algorithm) => {
  const { text } = render(`{{ genPrivateKey "${type}" }}`);
  expect(text.split("\n")[0]).toBe(`-----BEGIN ${label}-----`);
  expect(createPrivateKey(text).asymmetricKeyType).toBe(algorithm);
});
