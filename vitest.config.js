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
const project = (name, options) => ({
  test: { name, include: [`test/${name}/**/*.test.js`], ...shared, ...options },
});

export default defineConfig({
  test: {
    allowOnly: false,
    // Most tests wait on a cluster, so even two cores carry three files.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    reporters: ["default", "./test/support/count-reporter.js"],
    sequence: { sequencer: Sequencer },
    projects: [
      project("unit", { testTimeout: 30_000 }),
      // These mock modules, and look at the state of the whole process.
      project("integration", { isolate: true, globalSetup: build, testTimeout: 60_000 }),
      project("package", { testTimeout: 600_000 }),
      project("cluster", {
        globalSetup: [build, "test/support/shared-clusters.js"],
        setupFiles: [restore, "test/support/request-cluster.js"],
        testTimeout: 120_000,
        hookTimeout: 120_000,
      }),
    ],
  },
});
