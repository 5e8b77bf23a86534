// Discovery agrees with client-go's REST mapper and its ServerPreferredResources.
import { expect, test } from "vitest";
import { Discovery } from "../../../src/kube/discovery.ts";

const all = ["create", "get", "list", "watch", "delete"];
const resources = {
  v1: [],
  "template.openshift.io/v1": [
    ["processedtemplates", "Template", ["create"]],
    ["templates", "Template", all],
  ],
  "example.com/v1": [["widgets", "Widget", all]],
  "example.com/v1alpha1": [
    ["widgets", "Widget", all],
    ["gadgets", "Gadget", all],
  ],
};
const groups = { "template.openshift.io": ["v1"], "example.com": ["v1", "v1alpha1"] };
const plainGroup = (name) => ({ versions: groups[name].map((version) => ({ groupVersion: `${name}/${version}` })) });
const wholeGroup = (name) => ({
  metadata: { name },
  versions: groups[name].map((version) => ({
    version,
    resources: resources[`${name}/${version}`].map(([resource, kind, verbs]) => ({
      resource,
      responseKind: { kind },
      verbs,
    })),
  })),
});
const lists = {
  "one by one": { groups: Object.keys(groups).map(plainGroup) },
  "all at once": { kind: "APIGroupDiscoveryList", items: Object.keys(groups).map(wholeGroup) },
};

const serving = (list) =>
  new Discovery(async (path) => {
    const rest = path.replace(/^\/apis?\/?/, "");
    if (rest === "") return list;
    return groups[rest]
      ? plainGroup(rest)
      : { resources: (resources[rest] ?? []).map(([name, kind, verbs]) => ({ name, kind, verbs })) };
  });
const { signal } = new AbortController();

test("a Template is stored in templates", async () => {
  expect((await serving().find({ apiVersion: "template.openshift.io/v1", kind: "Template" })).plural).toBe("templates");
});

test.for(Object.keys(lists))("each resource has a preferred version of its own, asked %s", async (how) => {
  const found = (await serving(lists[how]).allResources(signal)).filter(({ apiVersion }) =>
    apiVersion.startsWith("example"),
  );
  expect(found.map(({ kind, apiVersion }) => `${kind} ${apiVersion}`)).toEqual([
    "Widget example.com/v1",
    "Gadget example.com/v1alpha1",
  ]);
});

test("a kind is found in the version that is left", async () => {
  const find = (kind) => serving().findInAnyVersion({ apiVersion: "example.com/v0", kind }, signal);
  expect([(await find("Gadget")).apiVersion, await find("Ghost")]).toEqual(["example.com/v1alpha1", undefined]);
});
