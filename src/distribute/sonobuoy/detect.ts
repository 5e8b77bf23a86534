/** Set by the process that answers to Sonobuoy, so that a `seatrial test` among its commands does not. */
export const pluginMark = "SEATRIAL_SONOBUOY_PLUGIN";

export function isUnderSonobuoy(env: NodeJS.ProcessEnv): boolean {
  return !env[pluginMark] && Boolean(env.SONOBUOY_RESULTS_DIR || env.SONOBUOY === "true");
}
