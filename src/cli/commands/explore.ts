import { explore as search } from "../../explore/explore.ts";

export async function explore({ operands: dirs, given, own, suite, cluster, output }: Input<typeof exploreGroups>): Promise<number> {
  const config = await loadExploreConfig({ dirs, suite, cluster, output, rerun: rerunOf("explore", given) }, own);
  let listener: ExploreReporter | undefined;
  const { code } = await execute(config, (_config, options) => search(config, { ...options, listener }), {
    terminal: { hidesProgress: true, showsOnlySetUp: true },
    onScreen(screen) {
      listener = new ExploreReporter(screen, config.output);
      return listener;
    },
  });
  return code;
}
