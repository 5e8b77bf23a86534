/** The code in page/, bundled by a plugin in tsdown.config.js. */
declare module "virtual:page" {
  export const script: string;
  export const style: string;
}
