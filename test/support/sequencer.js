// An idle cluster still uses the processor, so the files that need one come last, and those of one cluster together.
// The longest start first, so that no core is idle at the end. Those that need the real node would starve it together,
// so other files come between them.
import { BaseSequencer } from "vitest/node";
import { clustersNamedIn, needsNode } from "./cluster-users.js";

const byPath = [/\/package\//, /\/(unit|integration)\//, /\/cluster\/(explore\/|example\/operator)/];
const byClusters = ["local", "local,full", "full", ""];
const filesBetween = 2;

export default class Sequencer extends BaseSequencer {
  async sort(files) {
    const rankOf = ({ moduleId }) => {
      const rank = byPath.findIndex((part) => part.test(moduleId.slice(this.ctx.config.root.length)));
      return rank >= 0 ? rank : byPath.length + byClusters.indexOf(clustersNamedIn(moduleId).join());
    };
    const ranks = new Map(files.map((file) => [file, rankOf(file)]));
    const sorted = (await super.sort(files)).sort((a, b) => ranks.get(a) - ranks.get(b));
    const onNode = sorted.filter(({ moduleId }) => needsNode(moduleId));
    const result = sorted.filter((file) => !onNode.includes(file));
    const { length } = result;
    for (const [i, file] of onNode.reverse().entries())
      result.splice(Math.max(length - (i + 2) * filesBetween, 0), 0, file);
    return result;
  }
}
