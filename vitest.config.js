import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// No test may reach the makers' servers.
process.env.SEATRIAL_INSTALL_FROM ??= "conda-forge,apt";

const build = "test/support/build.js";
const project = (name, options) => ({ test: { name, include: [`test/${name}/**/*.test.js`], ...options } });

export default defineConfig({
  test: {
    allowOnly: false,
    // Most tests wait on a cluster, so even two cores carry three files.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    reporters: ["default", "./test/support/count-reporter.js"],
    projects: [
      // Loading the modules anew for each file would cost more than the tests do.
      project("unit", { isolate: false, setupFiles: "test/support/restore-globals.js", testTimeout: 30_000 }),
      project("integration", { globalSetup: build, testTimeout: 60_000 }),
      project("package", { testTimeout: 600_000 }),
      project("cluster", {
        globalSetup: [build, "test/support/shared-clusters.js"],
        setupFiles: "test/support/request-cluster.js",
        testTimeout: 120_000,
        hookTimeout: 120_000,
      }),
    ],
  },
});
