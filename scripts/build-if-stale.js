import { buildIfStale } from "./stale-build.js";

buildIfStale(process.cwd());
