/** The schemas of Kubernetes' own kinds, derived by a plugin in tsdown.config.js. They are large, so import them late. */
declare module "virtual:kubernetes-schemas" {
  const schemas: {
    definitions: import("./json.ts").JsonMap;
    /** The name of each kind's definition, by API version and kind. */
    kinds: Record<string, Record<string, string>>;
  };
  export default schemas;
}
