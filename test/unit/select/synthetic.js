// Seeded histories of several shapes, as the lines of the exchange format.

export function randomFrom(seed) {
  let state = seed * 2654435761;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Each takes the tests and a source of chance, and gives what decides the failures of one run after another. */
const causes = {
  /** A test breaks, and stays broken until someone fixes it. */
  bursts: (size, random) => {
    let broken = [];
    return () => {
      broken = broken.filter(() => random() < 0.8);
      if (random() < 0.25) broken.push(Math.floor(random() * size));
      return broken;
    };
  },
  /** Likewise, but some tests break far more often, and take their neighbours with them. */
  fragile: (size, random) => {
    let broken = [];
    return () => {
      broken = broken.filter(() => random() < 0.7);
      const first = (Math.floor(random() ** 4 * size) * 37) % size;
      if (random() < 0.3) broken.push([first, (first + 1) % size, (first + 2) % size].slice(0, 1 + random() * 3));
      return broken.flat().filter(() => random() < 0.9);
    };
  },
  /** Each test fails at a rate of its own, whatever happened before: no rule can beat "most failed" by much. */
  chance: (size, random) => {
    const rates = Array.from({ length: size }, () => (random() ** 12 * 10) / size);
    return () => [...rates.keys()].filter((test) => random() < rates[test]);
  },
  /** Likewise, but the shaky tests are replaced by others as time goes by. */
  drift: (size, random) => {
    const shaky = Array.from({ length: 8 }, () => Math.floor(random() * size));
    return () => {
      if (random() < 0.1) shaky[Math.floor(random() * shaky.length)] = Math.floor(random() * size);
      return shaky.filter(() => random() < 0.12);
    };
  },
  /** A change breaks its own test, or one elsewhere that only the history can tie to it. */
  change: (size, random) => (changed) =>
    changed.flatMap((file) => (random() < 0.15 ? [random() < 0.6 ? file : ((file % 10) * 31 + 7) % size] : [])),
};

export const shapes = {
  "bursts, no changed files": { of: ["bursts"] },
  "fragile groups, no changed files": { of: ["fragile"] },
  "flaky tests, no changed files": { of: ["chance"] },
  "drifting flaky tests, no changed files": { of: ["drift"] },
  "bursts and flaky tests, no changed files": { of: ["bursts", "chance"] },
  "bursts, unrelated changes": { of: ["bursts"], files: true },
  "flaky tests, unrelated changes": { of: ["chance"], files: true },
  "changes, bursts and flaky tests": { of: ["change", "bursts", "chance"], files: true },
  "changes alone": { of: ["change"], files: true },
};

export function synthetic({ of, files = false }, { seed = 1, size = 200, length = 400 } = {}) {
  const random = randomFrom(seed);
  const word = (number) => [...String(number)].map((digit) => "bcdfghklmn"[digit]).join("a");
  const place = (test) => `${word(test % 10)}/part${word(test)}`;
  const tests = Array.from({ length: size }, (_, i) => ({ id: `t${i}`, path: `tests/${place(i)}_test.py` }));
  const deciders = of.map((cause) => causes[cause](size, random));
  const runs = Array.from({ length }, (_, i) => {
    const changed = Array.from({ length: 1 + random() * 3 }, () => Math.floor(random() * size));
    const failed = new Set(deciders.flatMap((decide) => decide(changed)));
    return {
      id: `r${i}`,
      time: new Date(Date.UTC(2024, 0, 1, 5 * i)).toISOString(),
      files: files ? changed.map((file) => ({ path: `src/${place(file)}.py`, additions: 5, deletions: 1 })) : undefined,
      failed: [...failed].map((test) => `t${test}`),
    };
  });
  return { tests, runs };
}

/** The same, as the ranker takes it. */
export function evidenceOf({ tests, runs, commits = [], uses = new Map() }) {
  const places = new Map(tests.map(({ id }, i) => [id, i]));
  const numbered = (ids = []) => ids.map((id) => places.get(id));
  return {
    tests,
    uses,
    commits: commits.map((commit) => ({ ...commit, time: Date.parse(commit.time) })),
    runs: runs.map((run) => ({
      ...run,
      time: Date.parse(run.time),
      failed: numbered(run.failed),
      flaky: numbered(run.flaky),
      ran: run.passed && Uint32Array.from(numbered([...run.passed, ...run.failed])),
    })),
  };
}
