import { expect, test } from "vitest";
import { reportsProgress } from "../../../src/local/feature-gates.ts";

test("only the etcd versions that the API server trusts count as reporting progress", () => {
  const versions = ["3.3.27", "3.4.9", "3.4.30", "3.4.31", "3.5.0", "3.5.12", "3.5.13", "3.6.4"];
  expect(versions.filter(reportsProgress)).toEqual(["3.4.31", "3.5.13", "3.6.4"]);
});
