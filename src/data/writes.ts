/**
 * How a manifest reaches the server:
 * - `merge`: a JSON merge patch of the object, or its creation if there is none;
 * - `strategic`: its creation, or else a strategic merge patch where the kind takes one and a JSON one where not;
 * - `create`: it must not exist;
 * - `patch`, `strategic-patch` and `replace`: it must exist.
 */
export type WriteMethod = "merge" | "strategic" | "create" | "patch" | "strategic-patch" | "replace";
