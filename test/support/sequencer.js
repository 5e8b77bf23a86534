// An idle cluster still uses the processor, so the files that need one come last, and of those the ones that need the
// real node. The longest start first, so that no core is idle at the end.
import { BaseSequencer } from "vitest/node";

const order = [
  /\/package\//,
  /\/(unit|integration)\//,
  /\/cluster\/(explore\/|example\/operator)/,
  /\/cluster\/(?!node\/|example\/containers|distribute\/job|console\/pod)/,
  /\/cluster\/(?!node\/)/,
  /\/cluster\//,
];

export default class Sequencer extends BaseSequencer {
  async sort(files) {
    const rankOf = ({ moduleId }) => order.findIndex((part) => part.test(moduleId.slice(this.ctx.config.root.length)));
    return (await super.sort(files)).sort((a, b) => rankOf(a) - rankOf(b));
  }
}
