import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import Sequencer from "./test/support/sequencer.js";

// No test may reach the makers' servers.
process.env.SEATRIAL_INSTALL_FROM ??= "conda-forge,apt";
// The control planes then use about a sixth less CPU time, for some hundred megabytes each.
process.env.GOGC ??= "400";

const build = "test/support/build.js";
const restore = "test/support/restore-globals.js";
// Loading the modules anew for each file would cost more than many tests do.
const shared = { isolate: false, setupFiles: restore, maxConcurrency: 3 };
// A limit is there to end a hang. Vitest's own, 10 s for a hook and 1 s for a poll, are too short for a busy machine.
const project = (name, timeout, options) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.js`],
    testTimeout: timeout,
    hookTimeout: timeout,
    expect: { poll: { timeout: 20_000 } },
    ...shared,
    ...options,
  },
});

export default defineConfig({
  test: {
    allowOnly: false,
    // Most tests wait on a cluster, so even two cores carry three files.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    teardownTimeout: 120_000,
    reporters: ["default", "./test/support/count-reporter.js"],
    sequence: { sequencer: Sequencer },
    projects: [
      project("unit", 120_000),
      // These mock modules, and look at the state of the whole process.
      project("integration", 120_000, { isolate: true, globalSetup: build }),
      project("package", 600_000),
      project("cluster", 240_000, {
        globalSetup: [build, "test/support/shared-clusters.js"],
        setupFiles: [restore, "test/support/request-cluster.js"],
      }),
    ],
  },
});
