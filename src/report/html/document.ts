// The page as one file: its data, its code and its style, and a policy that allows nothing else.
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { script, style } from "virtual:page";
import type { Recorded } from "../../record/read.ts";
import { printable } from "../text.ts";
import type { PageRun } from "./model.ts";
import { plainSummary } from "./plain.ts";
import { pageRun } from "./run.ts";

const digest = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
const escaped = (text: string) => printable(text).replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export async function htmlReport(recorded: Recorded): Promise<string> {
  const run = await pageRun(recorded);
  const policy = [
    "default-src 'none'",
    `script-src ${digest(script)}`,
    `style-src ${digest(style)}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escaped(`${run.name || "seatrial"}: ${run.status}`)}</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<pre id="plain">${escaped(plainSummary(run, recorded.state))}</pre>
${dataElement(run)}
<script>${script}</script>
</body>
</html>
`;
}

const isPlain = /^[\t\n -~]*$/;

// A small report stays plain text, for grep. A large one is gzipped to a fifth, and opens no slower.
const maxPlainData = 1_000_000;

function dataElement(run: PageRun): string {
  const json = serialized(run);
  // With no `<` left, no text can end the element that holds it.
  return json.length > maxPlainData
    ? `<script id="run" type="application/gzip">${gzipSync(json, { level: 3 }).toString("base64")}</script>`
    : `<script id="run" type="application/json">${json.replaceAll("<", "\\u003c")}</script>`;
}

function serialized({ timeline, ...rest }: PageRun): string {
  const clean = (text: string) => (isPlain.test(text) ? text : printable(text));
  const cleaned = <T>(value: T): T =>
    JSON.parse(JSON.stringify(value, (_key, inner) => (typeof inner === "string" ? clean(inner) : inner)));
  const run = {
    ...cleaned(rest),
    timeline: { ...timeline, rows: cleaned(timeline.rows), texts: timeline.texts.map(clean) },
  };
  return JSON.stringify(run);
}
