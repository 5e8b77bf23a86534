// The Chromium on PATH, driven by Playwright.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export const chromiumPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

export const advice = "The page's tests need Chromium on PATH. On Debian: apt-get install chromium fonts-dejavu-core";

export function launch() {
  if (!chromiumPath) throw new Error(advice);
  return chromium.launch({ executablePath: chromiumPath, args: ["--disable-gpu", "--disable-quic"] });
}
