// Ends the run with its totals on one plain line. In CI, a skipped test fails the run.
export default class CountReporter {
  onTestRunEnd(modules) {
    const states = modules.flatMap((module) => [...module.children.allTests()].map((test) => test.result().state));
    const count = (state) => states.filter((one) => one === state).length;
    const skipped = states.length - count("passed") - count("failed");
    console.log(`${count("passed")} passed, ${count("failed")} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`);
    if (skipped > 0 && process.env.CI) process.exitCode = 1;
  }
}
