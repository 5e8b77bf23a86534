import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    allowOnly: false,
    // Most tests wait on a cluster, so even two cores carry three files.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    reporters: ["default", "./test/support/count-reporter.js"],
    projects: [
      { test: { name: "unit", include: ["test/unit/**/*.test.js"], testTimeout: 30_000 } },
      { test: { name: "package", include: ["test/package/*.test.js"], testTimeout: 600_000 } },
      {
        test: {
          name: "cluster",
          include: ["test/cluster/**/*.test.js"],
          globalSetup: "test/support/shared-clusters.js",
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
