// What is around every view: the verdict, the tabs, the theme and the keys.
import { capitalized, count } from "../../../util/words.ts";
import { explorationTallies, type PageRun } from "../model.ts";
import { type DomChild, h } from "./dom.ts";
import { formatCount, formatLength, formatUtc } from "./format.ts";
import { link, type ViewName } from "./route.ts";
import { statuses } from "./widgets.ts";

const verdicts = {
  passed: { word: "Passed", kind: "passed" },
  failed: { word: "Failed", kind: "failed" },
  error: { word: "Could not run", kind: "failed" },
  interrupted: { word: "Interrupted", kind: "interrupted" },
  incomplete: { word: "Incomplete", kind: "interrupted" },
};

const keys: [string, string][] = [
  ["1 2 3 4", "Summary, cases, timeline, log"],
  ["/", "Filter"],
  ["j k", "Next and previous case"],
  ["t", "Light or dark"],
  ["← → ↑ ↓", "Move the timeline's selection"],
  ["n p", "Next and previous warning or error"],
  ["Enter", "Zoom to the selection"],
  ["Esc", "Drop the selection"],
  ["+ − 0", "Zoom in, out, and to the whole run"],
  ["a d", "Pan"],
  ["f", "Fold or unfold the selection's lane"],
];

const themeKey = "seatrial-theme";

/** A sandboxed page has no storage, and its theme then lasts until a reload. */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {}
}

export function restoreTheme(): void {
  withStorage((storage) => {
    const theme = storage.getItem(themeKey);
    if (theme) document.documentElement.dataset.theme = theme;
  });
}

export function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const theme = isDark ? "light" : "dark";
  dataset.theme = theme;
  withStorage((storage) => storage.setItem(themeKey, theme));
  dispatchEvent(new Event("themechange"));
}

export function helpDialog(): HTMLDialogElement {
  const rows = keys.map(([pressed, effect]) => [
    h(
      "dt",
      "",
      pressed.split(" ").map((key) => h("kbd", "", key)),
    ),
    h("dd", "", effect),
  ]);
  const pointer =
    "On the timeline, drag to pan, Shift-drag to pick a range, and pinch or Ctrl-scroll to zoom. Click a lane's name to fold it.";
  const close: HTMLElement = h("button", { click: () => dialog.close() }, "Close");
  const dialog = h(
    "dialog",
    { "aria-label": "Keys" },
    h("h2", "", "Keys"),
    h("dl", "", rows),
    h("p", "dim", pointer),
    close,
  );
  return dialog;
}

export function banner(run: PageRun, viewNames: ViewName[], showHelp: () => void): HTMLElement {
  const { word, kind } = verdicts[run.status] ?? verdicts.incomplete;
  const ofSearch = run.exploration && explorationTallies(run.exploration);
  const tallies = statuses.flatMap((status) => {
    const number = run.cases.filter((one) => one.status === status).length;
    return number > 0 ? h("span", `tally ${status}`, `${formatCount(number)} ${status}`) : [];
  });
  const findings = run.monitors.flatMap((monitor) => monitor.findings).filter(({ excused }) => !excused).length;
  return h(
    "header",
    "banner",
    h(
      "div",
      "verdict",
      h("h1", "", h("span", `pill ${kind}`, word), " ", run.name || "Test run"),
      ofSearch?.map(({ kind, text }) => h("span", `tally ${kind}`, text)) ?? tallies,
      findings > 0 && h("span", "tally flaky wide-only", count(findings, "finding")),
      h("span", "dim wide-only", `in ${formatLength(run.duration)}`),
    ),
    h("div", "about wide-only", runFacts(run)),
    h(
      "nav",
      { class: "tabs", "aria-label": "Views" },
      viewNames.map((name) =>
        h("a", { href: link(name), "data-view": name }, ofSearch && name === "cases" ? "Trials" : capitalized(name)),
      ),
      h("span", "grow"),
      h("button", { click: toggleTheme, title: "Light or dark (t)" }, "Theme"),
      h("button", { class: "wide-only", click: showHelp, title: "Keys (?)" }, "Keys"),
    ),
  );
}

/** In the banner where there is room, and on a phone at the top of the summary. */
export function runFacts(run: PageRun): DomChild {
  const incomplete = "This record is incomplete: its run did not finish. What follows is all that it had recorded.";
  return [
    h(
      "div",
      "facts",
      h("span", "", formatUtc(run.startedAt).replace(/\.\d+/, "")),
      h("span", "narrow-only", `in ${formatLength(run.duration)}`),
      run.cluster && h("span", "", run.cluster),
      h("span", "", `seatrial ${run.version}`),
      run.notices.map((notice) => h("span", "notice", capitalized(notice))),
    ),
    run.status === "incomplete" && h("p", { class: "alert", role: "alert" }, incomplete),
  ];
}
