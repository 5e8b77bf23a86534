// Builds before any test that runs the program.
import { buildIfStale } from "../../scripts/stale-build.js";

export default function setup(project) {
  const build = () => buildIfStale(project.config.root);
  build();
  project.onTestsRerun(build);
  project.vitest.provide("isBuilt", true);
}
