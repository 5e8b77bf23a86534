import { loadExploreConfig } from "../../config/explore.ts";
import { explore as search } from "../../explore/explore.ts";
import { ExploreReporter } from "../../report/explore.ts";
import { rerunOf } from "../arguments.ts";
import { execute } from "../execute.ts";
import type { Input } from "../flags/flag.ts";
import type { exploreGroups } from "../flags/groups.ts";

export async function explore({
  operands: dirs,
  given,
  own,
  suite,
  cluster,
  output,
}: Input<typeof exploreGroups>): Promise<number> {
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
