// What the generated pages and the link check share of GitHub's Markdown.

export const code = (text) => `\`${text}\``;

export const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_ -]/gu, "")
    .replaceAll(" ", "-");

export const linkTo = (heading, text = code(heading)) => `[${text}](#${anchorOf(heading)})`;

/** Help text as a sentence. Outside backticks, flags become code and all else stays plain text. */
export function sentence(text = "") {
  const escaped = text.replace(
    /`[^`]*`|(?<![\w-])(--[a-z][\w-]*)|([*<[\\$])/g,
    (all, flag, mark) => (flag && code(flag)) ?? (mark && `\\${mark}`) ?? all,
  );
  // These are names, which keep their spelling.
  const isName = /^(?:\w*(?:[.:/]\w|[A-Z])|kind\b|kuttl\b|seatrial\b|etcd\b)/.test(escaped);
  return (isName ? escaped : escaped.replace(/^[a-z]/, (letter) => letter.toUpperCase())).replace(/[^.]$/, "$&.");
}

/** Leaves out the columns that no row fills. */
export function table(headings, rows) {
  const filled = headings.flatMap((_, i) => (rows.some((row) => row[i]) ? i : []));
  const line = (cells) => `| ${filled.map((i) => (cells[i] ?? "").replaceAll("|", "\\|")).join(" | ")} |`;
  return [headings, headings.map(() => "---"), ...rows].map(line).join("\n");
}

export const page = (...blocks) => `${blocks.flat(Infinity).filter(Boolean).join("\n\n")}\n`;
