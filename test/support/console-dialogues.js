// Dialogues for console-device.sh that between them use every modifier and option of overwatcher's.
// `code` is the exit code that each must give.
// A `line` of "telnet" means telnetd; the others run on ser2net.

const base = {
  info: { version: ["2, latest", "1, first"], "overwatcher revision required": 20181012 },
  markers: {
    "box#": "shell",
    "fw 1.0": "fw",
    "link flap": "flap",
    panic: "panic",
    Booting: "boot",
    "login:": "login",
    "Password:": "password",
    "Sure?": "sure",
    "pressed y": "pressed",
    finished: "finished",
  },
  prompts: ["shell"],
  triggers: {},
  actions: { check: ["ver"], flapping: ["warn"], crash: ["crash"], idle: ["say idle"] },
  initconfig: ["shell"],
  test: [],
  options: { timeout: 20 },
};

/** A file's text, with the sections merged into those above. */
export function dialogueText(sections = {}) {
  const merged = Object.entries({ ...base, ...sections }).map(([key, value]) => {
    const isMerged = base[key] && !Array.isArray(value) && value !== null;
    return `${key}: ${JSON.stringify(isMerged ? { ...base[key], ...value } : value)}\n`;
  });
  return merged.join("");
}

const logIn = { boot: ["WATCH_STATES", "TRIGGER_START"], login: ["admin"], password: ["hunter2"] };
const reboot = {
  triggers: logIn,
  actions: { reboot: ["IGNORE_STATES", "TRIGGER_STOP", "restart"] },
  test: ["check", "fw", "reboot", "boot", "login", "password", "shell", "check", "fw"],
};

export const dialogues = {
  "commands and states": { code: 0, test: ["check", "fw", "flapping", "flap"] },
  "a wrong state": { code: 1, test: ["crash", "fw"] },
  "a wrong state, strictStates off": { code: 0, test: ["crash", "check", "fw"], options: { strictStates: false } },
  "NOTSTRICT, COUNT and TIMECMD": {
    code: 0,
    triggers: { flap: ["NOTSTRICT", "COUNT"] },
    actions: { timed: ["warn", "warn", "TIMECMD", "ver"] },
    test: ["timed", "fw"],
  },
  "COUNT without NOTSTRICT": { code: 0, triggers: { flap: ["COUNT"] }, test: ["flapping", "check", "fw"] },
  "a reboot: IGNORE_STATES, TRIGGER_STOP, WATCH_STATES, TRIGGER_START": { code: 0, ...reboot },
  "the same reboot on telnet": { code: 2, line: "telnet", ...reboot, options: { sleep_sockWait: 0.1 } },
  "TRIGGER_STOP leaves a login unanswered": {
    code: 2,
    line: "telnet",
    triggers: logIn,
    actions: { leave: ["TRIGGER_STOP", "NOPRWAIT", "logout"] },
    test: ["leave", "login", "password"],
    options: { timeout: 2 },
  },
  "NOPRWAIT, and a one-character answer": {
    code: 0,
    actions: { ask: ["NOPRWAIT", "confirm"], answer: ["y"] },
    test: ["ask", "sure", "answer", "pressed"],
  },
  "a spare prompt": {
    code: 0,
    actions: { hasty: ["NOPRWAIT", "say one"], hastyCheck: ["NOPRWAIT", "ver"] },
    test: ["hasty", "SLEEP_RANDOM", "hastyCheck", "fw"],
    options: { sleep_min: 2, sleep_max: 2 },
  },
  "LOCAL with a failing command": { code: 1, actions: { here: ["LOCAL", "exit 7"] }, test: ["here", "check", "fw"] },
  "RANDOM_START, RANDOM_STOP, SLEEP_RANDOM": {
    code: 2,
    test: ["RANDOM_START", "check", "fw", "idle", "RANDOM_STOP", "SLEEP_RANDOM", "check", "fw"],
    options: { sleep_min: 0, sleep_max: 1, seed: 1, timeout: 5 },
  },
  "a marker in our own echo": {
    code: 2,
    line: "telnet",
    actions: { typo: ["nonsense finished"] },
    test: ["typo", "finished"],
    options: { timeout: 2 },
  },
  "a panic in the last action": { code: 1, test: ["check", "fw", "crash"] },
  "a state that never comes, on telnet": {
    code: 2,
    line: "telnet",
    test: ["check", "fw", "boot"],
    options: { timeout: 2 },
  },
  "a state that never comes, on serial": { code: 2, test: ["check", "fw", "boot"], options: { timeout: 2 } },
  "a prompt listed after its action": { code: 0, test: ["check", "fw", "shell"], options: { timeout: 2 } },
  "a prompt that never comes": {
    code: 2,
    line: "telnet",
    actions: { stall: ["nap 100"] },
    test: ["check", "fw", "stall"],
    options: { timeout: 2 },
  },
  "infiniteTest, until the device panics in loop 3": {
    code: 1,
    actions: { wear: ["wear"] },
    test: ["wear", "fw"],
    options: { infiniteTest: true, test_max_timeouts: 1 },
  },
  "markers_cfg and largeCommand": {
    code: 0,
    actions: { typo: ["nonsense"], long: ["say a long command that goes in two halves: unknown"] },
    initconfig: ["shell", "typo", "unknown"],
    test: ["long", "check", "fw"],
    options: { markers_cfg: { unknown: "unknown" }, largeCommand: 20 },
  },
  "a wrong state, two commands before the right one": { code: 1, test: ["crash", "idle", "check", "fw"] },
  "an undefined state": { code: 1, line: "telnet", test: ["check", "fw", "fww"], options: { timeout: 2 } },
};
