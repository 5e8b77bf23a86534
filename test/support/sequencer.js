// An idle cluster still uses the processor, so the files that need one come last. The longest start first, so that no
// core is idle at the end. Those that need the real node would starve it together, so other files come between them.
import { BaseSequencer } from "vitest/node";

const order = [/\/package\//, /\/(unit|integration)\//, /\/cluster\/(explore\/|example\/operator)/, /\/cluster\//];
const needsNode = /\/cluster\/(node\/|example\/containers|distribute\/job|console\/pod)/;
const filesBetween = 4;

export default class Sequencer extends BaseSequencer {
  async sort(files) {
    const pathOf = ({ moduleId }) => moduleId.slice(this.ctx.config.root.length);
    const rankOf = (file) => order.findIndex((part) => part.test(pathOf(file)));
    const sorted = (await super.sort(files)).sort((a, b) => rankOf(a) - rankOf(b));
    const onNode = sorted.filter((file) => needsNode.test(pathOf(file)));
    const result = sorted.filter((file) => !onNode.includes(file));
    const { length } = result;
    for (const [i, file] of onNode.reverse().entries())
      result.splice(Math.max(length - (i + 2) * filesBetween, 0), 0, file);
    return result;
  }
}
