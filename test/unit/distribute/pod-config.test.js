import { expect, test } from "vitest";
import { pathsIn, readPodConfig, writePodConfig } from "../../../src/distribute/pod-config.ts";

const directory = "test/fixtures/go-operator";
const configWith = (...controllers) => ({
  ...{ sources: [], cluster: {}, selection: {}, output: { reports: {} } },
  controllers: { controllers },
});

test("a controller has the same rights in a pod as here", () => {
  const config = configWith({ directory }, { directory, rbac: "admin" }, { rbac: "deploy" }, {});
  const inPod = readPodConfig(writePodConfig(config)).controllers.controllers;
  expect(inPod.map(({ rbac }) => rbac)).toEqual([`${directory}/config/rbac`, "admin", "deploy", "admin"]);
  expect(pathsIn(config)).toEqual([`${directory}/config/rbac`, "deploy"]);
});
