import { expect, test } from "vitest";
import { parseReference } from "../../../src/local/node/images/reference.ts";
import { AddressPool } from "../../../src/local/simulator/addresses.ts";
import { problemsFor, settingsFor } from "../../../src/local/simulator/faults/faults.ts";
import { readRule } from "../../../src/local/simulator/faults/rules.ts";
import { readAnnotations } from "../../../src/local/simulator/faults/settings.ts";

const [setup, app] = [
  { name: "setup", image: "setup:1" },
  { name: "app", image: "app:seatrial-oom" },
];
const podWith = (annotations) => ({
  metadata: { name: "web-0", namespace: "a", labels: { app: "web" }, annotations },
  spec: { initContainers: [setup], containers: [app] },
});
const rule = (data, namespace = "a") => readRule({ name: "r", namespace }, data);
const inNamespace = (annotations) => readAnnotations(annotations, "namespace");

test("the pod beats a rule, which beats the namespace, which beats the tag, setting by setting", () => {
  const namespace = inNamespace({ "seatrial/fault": "never-ready", "seatrial/logs": "hello" });
  const rules = [rule({ fault: "crash-loop" })];
  expect(settingsFor(podWith(), app, inNamespace(), [])).toEqual({ fault: "oom" });
  expect(settingsFor(podWith(), app, namespace, []).fault).toBe("never-ready");
  expect(settingsFor(podWith(), app, namespace, rules).fault).toBe("crash-loop");
  expect(settingsFor(podWith({ "seatrial/fault": " None\r\n" }), app, namespace, rules)).toEqual({
    fault: "none",
    logs: "hello",
  });
});

test.each([
  [{ "seatrial/exit-code": "2" }, {}, undefined],
  [{ "seatrial/exit-code.setup": "2" }, {}, 2],
  [{}, { "exit-code": "2" }, undefined],
  [{}, { "exit-code": "2", container: "set*" }, 2],
  [{}, { "exit-code": "2", image: "setup:*", pod: "web-*", selector: "app" }, 2],
  [{}, { "exit-code": "2", image: "setup:*", pod: "db-*" }, undefined],
  [{}, { "exit-code": "2", image: "setup:*", namespace: "b" }, undefined],
])("an init container is hit only when it is picked: %j %j", (annotations, data, expected) => {
  expect(settingsFor(podWith(annotations), setup, inNamespace(), [rule(data)])["exit-code"]).toBe(expected);
});

test("a rule keeps to its own namespace unless it names others", () => {
  const logsBy = (data) => settingsFor(podWith(), app, inNamespace(), [rule(data, "b")]).logs;
  expect([logsBy({ logs: "x" }), logsBy({ logs: "x", namespace: "*" })]).toEqual([undefined, "x"]);
});

test.each([
  ["exit-code", "256", "is not a number from 0 to 255"],
  ["exit-code", "", "is not a number from 0 to 255"],
  ["start-delay", "5 seconds", "is not a time"],
  ["start-delay", "-1s", "is not a time"],
  ["start_delay", "1s", 'did you mean "start-delay"?'],
  ["constructor", "x", "there is no such setting"],
])("seatrial/%s: %j is named as a mistake", (key, value, message) => {
  const pod = podWith({ [`seatrial/${key}`]: value, "example.com/fault": "other" });
  expect(problemsFor(pod, inNamespace(), [])).toEqual([expect.stringContaining(message)]);
  expect(settingsFor(pod, app, inNamespace(), [])).toEqual({ fault: "oom" });
});

test.each(["app in web", "app=(a)", "!app=web", "app=web tier=db", "app in (a"])(
  "a rule with the selector %j hits nothing",
  (selector) => {
    const rules = [rule({ selector, logs: "x" })];
    expect(problemsFor(podWith(), inNamespace(), rules)).toEqual([expect.stringContaining("so the rule is ignored")]);
    expect(settingsFor(podWith(), app, inNamespace(), rules).logs).toBeUndefined();
  },
);

test("image names are judged as a kubelet judges them", () => {
  const good = ["nginx", "localhost:5000/a/b_c:V1.2-x", "Example.com/a", `a@sha256:${"0".repeat(64)}`];
  const bad = ["nginx:", ":1", "Nginx", "a//b", "a:1:2", "a:1+2", "$(IMAGE)", "https://a/b", `${"a".repeat(1000)}!`];
  expect([...good, ...bad].filter(parseReference)).toEqual(good);
});

test("addresses are unique, and go round those that are held", () => {
  const pool = new AddressPool("10.244");
  pool.hold("old", "10.244.0.3");
  const addresses = Array.from({ length: 600 }, (_, i) => pool.addressOf(`pod-${i}`));
  expect(new Set([...addresses, "10.244.0.3"]).size).toBe(601);
  expect([pool.addressOf("pod-0"), addresses.at(-1)]).toEqual(["10.244.0.2", "10.244.2.102"]);
});
