import { expect, test } from "vitest";
import { changesOf } from "../../../src/engine/rest.ts";

const child = { kind: "Service", resource: "services", name: "db" };
const command = (text) => ({ type: "command", command: { text } });
const apply = (kind, name) => ({ type: "apply", object: { apiVersion: "v1", kind, metadata: { name } } });
const remove = (kind, name) => ({ type: "delete", targets: [{ query: { apiVersion: "v1", kind, name } }] });

test.for([
  [command("kubectl -n $NAMESPACE delete svc/db"), true],
  [command("kubectl patch Service db -p '{}'"), true],
  [command("kubectl delete pods,services --all"), true],
  [command("kubectl get service db"), false],
  [command("kubectl patch database db-service -p '{}'"), false],
  [apply("service", "db"), true],
  [apply("Service", "mine"), false],
  [apply("Database", "db"), false],
  [remove("Service"), true],
  [remove("Database", "db"), false],
  [{ type: "wait" }, false],
])("whether %j may change a Service that a controller made: %s", ([operation, expected]) => {
  expect(changesOf(operation)(child)).toBe(expected);
});
