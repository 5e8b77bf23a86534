// Fixtures that draw records with the built program and open the result in Chromium.
import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { test as base, Project } from "../../support/cli.js";
import { advice, chromiumPath, launch } from "./browser.js";

/** Gives the page's text. Several records are merged. */
export async function draw(...records) {
  const project = new Project().write(Object.fromEntries(records.map((text, n) => [`${n}/events.jsonl`, text])));
  try {
    const { code, output } = await project.run("report . --report html");
    // A merged run that failed gives 1.
    expect(code, output).toBeLessThan(records.length > 1 ? 2 : 1);
    return project.read("kuttl-report.html");
  } finally {
    project.remove();
  }
}

/** `open(html, hash, options)` gives a page. The test fails if it throws, breaks its policy or asks for anything. */
export const test = base.extend({
  browser: [
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads the pattern to learn what a fixture needs
    async ({}, use) => {
      const browser = chromiumPath || process.env.CI ? await launch() : console.warn(advice);
      await use(browser);
      await browser?.close();
    },
    { scope: "file" },
  ],
  open: async ({ browser, project, skip }, use) => {
    if (!browser) skip(advice);
    const [pages, complaints] = [[], []];
    await use(async (html, hash = "", options = {}) => {
      const url = pathToFileURL(project.write({ "page.html": html }).path("page.html")).href;
      const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, offline: true, ...options });
      pages.push(page);
      page.setDefaultTimeout(10_000);
      page.on("pageerror", (error) => complaints.push(error.stack));
      page.on("console", (message) => message.type() === "warning" || complaints.push(message.text()));
      page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));
      await page.goto(url + hash);
      return page;
    });
    for (const page of pages) await page.close();
    expect(complaints).toEqual([]);
  },
});

/** What an element shows, with its white space evened out, once it has settled. */
export const shownIn = (page, selector) =>
  expect.poll(async () => (await page.locator(selector).allInnerTexts()).join(" ").replace(/\s+/g, " "));
