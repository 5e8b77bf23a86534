import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { patternMarker, textMarker } from "../../../src/console/definition/markers.ts";
import { Matcher } from "../../../src/console/text/matcher.ts";
import { Redactor } from "../../../src/console/text/redactor.ts";
import { Telnet } from "../../../src/console/transports/telnet.ts";

const usual = [textMarker("shell", "box#"), textMarker("fw", "fw 1.0"), textMarker("done", "finished")];

function watch({ markers = usual, forbidden = [], splitsAtReturn = false } = {}) {
  const seen = { labels: [], matches: [], raw: "" };
  const onJudged = ({ raw, matches }) => {
    seen.raw += raw;
    seen.matches.push(...matches);
    seen.labels.push(...matches.map(({ marker }) => marker.label));
  };
  return {
    matcher: new Matcher({
      markers,
      prompts: new Set(["shell"]),
      forbidden: new Set(forbidden),
      splitsAtReturn,
      onJudged,
    }),
    seen,
  };
}

/** Each piece is followed by the quiet time, and the last by a long silence. */
function labelsIn(pieces, { typed = [], ...options } = {}) {
  const { matcher, seen } = watch(options);
  for (const command of [typed].flat()) matcher.typed(command);
  for (const piece of [pieces].flat()) {
    matcher.push(piece);
    matcher.settle("quiet");
  }
  matcher.settle("silent");
  return seen.labels;
}

const cut = (whole, points) =>
  [0, ...points.toSorted((a, b) => a - b)].map((at, i, all) => whole.slice(at, all[i + 1]));
const cutsOf = (whole) => fc.array(fc.nat(whole.length), { maxLength: 20 }).map((points) => cut(whole, points));

describe("lines", () => {
  test.for([
    ["box# ", ["shell"]],
    ["root@box# \r\n", ["shell"]],
    ["box# ver\r\n", []],
    ["box# box# ", []],
    ["box#box#", ["shell"]],
    ["FW 1.0\r\n", []],
    ["fw \r\n1.0\r\n", []],
    ["fw 1.0 fw 1.0\r\nfw 1.0\r\n", ["fw", "fw"]],
    ["finished fw 1.0 box# ", ["shell", "fw", "done"]],
    ["\x1b[1;32mfw\x1b[0m 1.0\r\n\x1b[?2004hbox# \x1b[6n", ["fw", "shell"]],
    ["\x1b]0;finished\x07\x1b(Bbox#\0 \ufffd", ["shell"]],
    [
      ["box# ", "box# "],
      ["shell", "shell"],
    ],
    [["fw 1.0", " and more", "\r\n"], ["fw"]],
  ])("%j gives %j", ([text, labels]) => expect(labelsIn(text)).toEqual(labels));

  test("a CR alone ends a line only where overwatcher splits at it", () => {
    expect(labelsIn("fw 1.0\rfw 1.0\n", { splitsAtReturn: true })).toEqual(["fw", "fw"]);
    expect(labelsIn("fw 1.0\rfw 1.0\n")).toEqual(["fw"]);
  });

  test("an anchored prompt is found after the CR that bash puts before it", () => {
    const markers = [patternMarker("shell", "^\\S+# $")];
    expect(labelsIn("\x1b[?2004l\r\x1b[?2004hbash-5.2# ", { markers })).toEqual(["shell"]);
    expect(labelsIn("not bash-5.2# ", { markers })).toEqual([]);
  });

  test("a marker that spells out an escape sequence sees the raw line", () => {
    const markers = [textMarker("red", "\x1b[31mOK"), textMarker("shell", "# \x1b[6n"), textMarker("number", "32")];
    expect(labelsIn("\x1b[32mOK\r\n\x1b[31mOK\r\n# \x1b[6n", { markers })).toEqual(["red", "shell"]);
  });

  test("a pattern that spells out an escape sequence does too", () => {
    const markers = [patternMarker("red", "\\x1b\\[31m\\w+")];
    expect(labelsIn("\x1b[32mOK\r\n\x1b[31mOK\r\n", { markers })).toEqual(["red"]);
  });

  test.for([
    ["is −5V\n", []],
    ["is \ufffd5V\n", []],
    ["is 5\x1b[8CV\n", []],
    ["is\x1b[C5V\n", ["good"]],
  ])("no character of %j is left out", ([text, labels]) => {
    expect(labelsIn(text, { markers: [textMarker("good", "is 5V")] })).toEqual(labels);
  });

  test("a capture is not cut short by a pause", () => {
    const { matcher, seen } = watch({ markers: [patternMarker("key", "key (?P<key>\\S+)")] });
    for (const piece of ["key ab/", "cd\n"]) {
      matcher.push(piece);
      matcher.settle("quiet");
    }
    expect(seen.matches.map(({ captures }) => captures)).toEqual([{ key: "ab/cd" }]);
  });

  test("a marker is found once wherever it lies in an endless line", () => {
    for (let before = 16_370; before < 16_390; before++) {
      expect(labelsIn(`${"x".repeat(before)}fw 1.0${"x".repeat(40_000)}box# `)).toEqual(["fw", "shell"]);
    }
  });

  test("no way of cutting the stream changes what is found or logged", () => {
    const markers = [...usual, textMarker("cafe", "café"), patternMarker("id", "^id (?P<id>\\d+)$")];
    const text = "\x1b[1mfw\x1b[0m 1.0\r\nid 12345\r\ncafé\x1b]0;finished\x07\r\nbox# \x1b[6n";
    const property = fc.property(cutsOf(text), fc.boolean(), (pieces, splitsAtReturn) => {
      const { matcher, seen } = watch({ markers, splitsAtReturn });
      for (const piece of pieces) {
        matcher.push(piece);
        matcher.settleIfPrompted();
        matcher.settle("quiet");
      }
      expect(seen.labels).toEqual(["fw", "id", "cafe", "shell"]);
      expect(seen.matches[1].captures).toEqual({ id: "12345" });
      expect(seen.raw).toBe(text);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("echo", () => {
  const typed = "echo this long command has now really finished";

  test.for([
    ["plain", `${typed}\r\n`],
    ["after an unknown prompt", `db=> ${typed}\r\n`],
    ["wrapped by the terminal", `a long prompt> ${typed.slice(0, 30)}\r\r\n${typed.slice(30)}\r\n`],
    ["wrapped by readline", `${typed.slice(0, 31)}\r${typed.slice(30)}\r\n`],
    ["typed ahead and shown again", `${typed}\r\nbox# ${typed}\r\n`],
    ["slow", [...`${typed}\r\n`]],
  ])("%s, it matches nothing, and the output does", ([, echo]) => {
    expect(labelsIn(echo, { typed })).toEqual([]);
    expect(labelsIn([echo, "finished\r\n"].flat(), { typed })).toEqual(["done"]);
  });

  const labelsAfter = (command, text, options) => {
    const { matcher, seen } = watch(options);
    matcher.push("box# ");
    matcher.settle("quiet");
    matcher.typed(command);
    matcher.push(text);
    return seen.labels.slice(1);
  };
  const drawings = [..."is finished yet"].map((_, i, all) => `\rbox# ${all.slice(0, i + 1).join("")}`).join("");

  test.for([
    ["with the answer right behind it", "is finished yetno such command\r\n"],
    ["with a log message behind it", "is finished yet[ 12.5] link up\r\n"],
    ["with a log message in its midst", "is [ 12.5] link up\r\nfinished yet\r\n"],
    ["drawn again for each key", `${drawings}\r\n`],
  ])("%s, it matches nothing, and the output does", ([, echo]) => {
    for (const splitsAtReturn of [false, true]) {
      expect(labelsAfter("is finished yet", echo, { splitsAtReturn })).toEqual([]);
      expect(labelsAfter("is finished yet", `${echo}finished\r\n`, { splitsAtReturn })).toEqual(["done"]);
    }
  });

  test("shown again after a prompt whose pattern is anchored, it matches nothing", () => {
    const markers = [patternMarker("shell", "^\\S+# $"), textMarker("done", "finished")];
    const text = "say finished\r\nbash-5.2# say finished\r\n";
    expect(labelsIn(text, { typed: "say finished", markers })).toEqual([]);
    expect(labelsIn(`${text}it is finished\r\n`, { typed: "say finished", markers })).toEqual(["done"]);
  });

  test("of many lines, it matches nothing", () => {
    const lines = Array.from({ length: 100 }, (_, i) => `line ${i} finished`);
    expect(labelsAfter(lines.join("\n"), `${lines.join("\r\n")}\r\n`)).toEqual([]);
  });

  test("it is not required", () => {
    expect(labelsIn("finished\r\n", { typed: ["hunter2", "ed"] })).toEqual(["done"]);
    expect(labelsAfter("1.0", "fw 1.0\r\n")).toEqual(["fw"]);
    expect(labelsAfter("show finished", "shall be finished\r\n")).toEqual(["done"]);
  });

  test("output that only ends like the command still fires a forbidden marker", () => {
    const forbidden = ["done"];
    expect(labelsAfter("finished", "the disk is finished\r\n", { forbidden })).toEqual(["done"]);
    expect(labelsAfter("grep finished", "grep finished\r\n", { forbidden })).toEqual([]);
  });

  test("a prompt's text in a slow echo is no prompt", () => {
    expect(labelsIn([..."say box# now\r\n"], { typed: "say box# now" })).toEqual([]);
  });
});

describe("secrets in the stream", () => {
  test("are hidden however the stream is cut or coloured", () => {
    const text = "key: QZ\x1b[1mXJ\x1b[0mVK, again QZXJVK.";
    const property = fc.property(cutsOf(text), (pieces) => {
      const redactor = new Redactor();
      redactor.add("QZXJVK");
      const shown = pieces.map((piece) => redactor.hideNext(piece, false)).join("");
      expect(shown).not.toMatch(/[QZXJVK]/);
      expect(shown).toMatch(/^key: .*, again .*\.$/);
    });
    fc.assert(property, { seed: 2, numRuns: 300 });
  });

  test("are hidden in any encoding, however that is cut", () => {
    const encodings = [
      (secret) => secret,
      (secret) => Buffer.from(secret).toString("base64"),
      (secret) => Buffer.from(secret).toString("base64url"),
      (secret) => encodeURIComponent(Buffer.from(secret).toString("base64")),
      (secret) => Buffer.from(secret).toString("hex"),
      encodeURIComponent,
      encodeURI,
      (secret) => encodeURIComponent(secret).replace(/%../g, (code) => code.toLowerCase()),
      (secret) => `${new URLSearchParams({ "": secret })}`.slice(1),
      (secret) => JSON.stringify(secret).slice(1, -1),
      (secret) => secret.replaceAll("'", "'\\''"),
    ];
    const secrets = fc
      .string({ unit: fc.constantFrom(..."aZ7%25\\\"'+/ &é😀"), minLength: 4 })
      .map((text) => `q${text}q`);
    const points = fc.array(fc.nat(40), { maxLength: 8 });
    const property = fc.property(secrets, fc.constantFrom(...encodings), points, (secret, encode, at) => {
      const redactor = new Redactor();
      redactor.add(secret);
      const pieces = cut([...`<${encode(secret)}>`], at).map((piece) => piece.join(""));
      const shown = pieces.map((piece) => redactor.hideNext(piece, false)).join("");
      expect(shown).toMatch(/^<\*+>$/);
    });
    fc.assert(property, { seed: 4, numRuns: 1000 });
  });

  test.for([
    ["inside longer base64", `${btoa("me:QZXJVK!")} ${btoa("you:QZXJVK")} ${btoa("them:QZXJVK")}`, /UVpYS|FaWEp|RWlhK/],
    ["drawn again for each key", "QZX\r> QZXJ\r> QZXJV\r> QZXJVK", /QZX/],
    ["in a window's title", "\x1b]0;login QZXJVK\x07", /[QZXJVK]/],
  ])("are hidden %s", ([, text, leak]) => {
    const redactor = new Redactor();
    redactor.add("QZXJVK");
    expect(text).toMatch(leak);
    expect(redactor.hideNext(`${text}\r\n`, true)).not.toMatch(leak);
  });

  test("leave a whole line that only starts one", () => {
    const redactor = new Redactor();
    redactor.add("admin123");
    expect(redactor.hideNext("admin\r\n", true)).toBe("admin\r\n");
  });
});

describe("telnet", () => {
  const [iac, dont, doIt, wont, will, sb, se] = [255, 254, 253, 252, 251, 250, 240];
  const stream = [
    ...[iac, doIt, 1, iac, doIt, 31, iac, will, 1, iac, will, 1, iac, will, 44, iac, wont, 5, 104],
    ...[iac, iac, 13, 0, iac, 241, iac, doIt, 24, iac, sb, 24, 1, iac, se, iac, sb, 44, iac, iac, 7, iac, se, 105],
    ...[iac, dont, 31],
  ];

  test("commands are answered once and taken out, wherever the reads end", () => {
    const property = fc.property(cutsOf(stream), (pieces) => {
      const replies = [];
      const telnet = new Telnet((bytes) => replies.push([...bytes]));
      expect(pieces.flatMap((piece) => [...telnet.decode(Uint8Array.from(piece))])).toEqual([104, 255, 13, 105]);
      expect(replies).toEqual([
        [iac, wont, 1],
        [iac, will, 31],
        [iac, sb, 31, 1, 244, 0, 200, iac, se],
        [iac, doIt, 1],
        [iac, dont, 44],
        [iac, will, 24],
        [iac, sb, 24, 0, ...Buffer.from("vt100"), iac, se],
        [iac, wont, 31],
      ]);
    });
    fc.assert(property, { seed: 3 });
  });
});
