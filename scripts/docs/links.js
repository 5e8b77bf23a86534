// Finds the relative links of Markdown files that lead to no file or no heading.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { anchorOf } from "./markdown.js";

const blank = (text) => text.replace(/[^\n]/g, " ");
const proseOf = (file) => readFileSync(file, "utf8").replace(/^ *(`{3,}|~{3,}).*?^ *\1/gms, blank);

function anchorsOf(file) {
  const anchors = new Set();
  for (const [, heading] of proseOf(file).matchAll(/^#{1,6} +(.*?) *$/gm)) {
    const base = anchorOf(heading.replace(/\]\([^)]*\)/g, ""));
    let anchor = base;
    for (let n = 1; anchors.has(anchor); n++) anchor = `${base}-${n}`;
    anchors.add(anchor);
  }
  return anchors;
}

/** Both inline links and the definitions of reference links. */
export function linksOf(file) {
  const text = proseOf(file).replace(/(`+)(?:(?!\n\n).)+?\1/gs, blank);
  return [...text.matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)/gm)].flatMap((match) => {
    const link = match[1] ?? match[2];
    if (/^[a-z]+:/i.test(link)) return [];
    const [path, anchor] = link.split("#").map(decodeURIComponent);
    const line = text.slice(0, match.index).split("\n").length;
    return { link, line, target: path ? join(dirname(file), path) : file, anchor };
  });
}

export function brokenLinks(file) {
  return linksOf(file).flatMap(({ link, line, target, anchor }) => {
    if (!existsSync(target)) return `${file}:${line}: ${link}: no such file`;
    const lacksAnchor = anchor && target.endsWith(".md") && !anchorsOf(target).has(anchor);
    return lacksAnchor ? `${file}:${line}: ${link}: no such heading` : [];
  });
}
