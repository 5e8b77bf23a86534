// What the tests of the kuttl format share.
import { symlinkSync } from "node:fs";
import { XMLParser } from "fast-xml-parser";
import { test as base, bin } from "../../support/cli.js";
import { crdOf, crdsPath } from "../../support/crds.js";
import { startFaultProxy } from "../../support/fault-proxy.js";

/**
 * Options and flags for a run on the bare API server, where nothing finishes deleting a namespace. Monitors would
 * follow every other test's objects, and nearly double the run's cost.
 */
export const onBare = { cluster: "bare" };
export const keep = "--skip-delete --timeout 90 --monitors off";

/** Adds `proxyTo(cluster, rules)`, which gives a fault proxy and writes its kubeconfig as the project's `proxied`. */
export const test = base.extend({
  proxyTo: async ({ project }, use) => {
    const proxies = [];
    await use(async (cluster, rules) => {
      const proxy = await startFaultProxy(cluster, rules);
      proxies.push(proxy);
      project.write({ proxied: proxy.kubeconfig });
      return proxy;
    });
    for (const proxy of proxies) proxy.close();
  },
});

export const object = (apiVersion, kind, name, rest) => ({ apiVersion, kind, metadata: { name }, ...rest });
export const anyConfigMap = (labels, data) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { labels }, data });
export const clusterRole = (name, metadata) =>
  object("rbac.authorization.k8s.io/v1", "ClusterRole", name, { metadata: { name, ...metadata } });
export const clusterRolePath = (name) => `/apis/rbac.authorization.k8s.io/v1/clusterroles/${name}`;
export const held = { finalizers: ["example.com/hold"] };

/** The kind Widget of a group, which may hold anything. */
export const widgetCrd = (group) => crdOf(group, "Widget");
export const crdPath = (group) => `${crdsPath}/widgets.${group}`;

export function parseXml(text) {
  const isArray = (name) => name === "testsuite" || name === "testcase";
  const options = { ignoreAttributes: false, attributeNamePrefix: "", textNodeName: "text", htmlEntities: true };
  return new XMLParser({ ...options, isArray }).parse(text, true).testsuites;
}

/** Gives the path of a link to the program that has kuttl's name. */
export function linkAsKuttl(project) {
  symlinkSync(bin, project.path("kubectl-kuttl"));
  return project.path("kubectl-kuttl");
}
