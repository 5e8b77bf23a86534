import fc from "fast-check";
import { expect, test } from "vitest";
import { preferringJson } from "../../../src/proxy/headers.ts";
import { isWrite, requestInfoOf } from "../../../src/proxy/request-info.ts";
import { awkwardText, forAll } from "../../support/property.js";

test.for([
  ["GET /api/v1/pods", { verb: "list", group: "", resource: "pods", namespace: undefined }],
  ["GET /api/v1/pods?watch=true", { verb: "watch" }],
  ["GET /api/v1/pods?watch=False", { verb: "list" }],
  ["GET /api/v1/watch/namespaces/a/pods", { verb: "watch", namespace: "a", resource: "pods" }],
  ["GET /api/v1/pods?fieldSelector=metadata.name%3Dp", { verb: "list", name: "p" }],
  ["GET /api/v1/namespaces/a", { verb: "get", resource: "namespaces", name: "a", namespace: undefined }],
  ["PUT /api/v1/namespaces/a/finalize", { verb: "update", resource: "namespaces/finalize", name: "a" }],
  ["PATCH /apis/apps/v1/namespaces/a/deployments/d/status", { group: "apps", resource: "deployments/status" }],
  ["DELETE /apis/apps/v1/namespaces/a/deployments/", { verb: "deletecollection", namespace: "a" }],
  ["DELETE /apis/rbac.authorization.k8s.io/v1/clusterroles/a%3Ab", { verb: "delete", name: "a:b" }],
])("%s", ([request, info]) => {
  expect(requestInfoOf(...request.split(" "))).toMatchObject(info);
});

test.for(["/", "/api", "/api/v1", "/apis/apps/v1", "/openapi/v3/apis/apps/v1", "/version"])(
  "%s is no resource",
  (path) => {
    expect(requestInfoOf("GET", path)).toBeUndefined();
  },
);

test.for([
  ["/api/v1/namespaces/a/pods", true],
  ["/api/v1/namespaces/a/pods/p/eviction", true],
  ["/api/v1/namespaces/a/pods?dryRun=All", false],
  ["/api/v1/namespaces/a/pods/p/exec", false],
  ["/api/v1/namespaces/a/serviceaccounts/s/token", false],
  ["/apis/authentication.k8s.io/v1/tokenreviews", false],
])("whether POST %s is a write", ([path, expected]) => {
  expect(isWrite(requestInfoOf("POST", path))).toBe(expected);
});

test("any name survives its URL, and no URL throws", () => {
  forAll(fc.string({ unit: "grapheme", minLength: 1 }), awkwardText, (name, junk) => {
    expect(requestInfoOf("GET", `/api/v1/namespaces/a/pods/${encodeURIComponent(name)}`).name).toBe(name);
    expect(requestInfoOf("GET", `/api/v1/pods/%${junk}`).plural).toBe("pods");
  });
});

const metadata = ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

test.for([
  ["application/vnd.kubernetes.protobuf, */*", "*/*"],
  ["application/cbor,application/json", "application/json"],
  [`application/vnd.kubernetes.protobuf${metadata},application/json${metadata}`, `application/json${metadata}`],
  [`application/vnd.kubernetes.protobuf${metadata},*/*`, `application/vnd.kubernetes.protobuf${metadata},*/*`],
  ["application/vnd.kubernetes.protobuf", "application/vnd.kubernetes.protobuf"],
  [undefined, "*/*"],
])("a client that accepts %s is sent %s", ([given, sent]) => {
  expect(preferringJson(given)).toBe(sent);
});
