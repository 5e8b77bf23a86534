// On a fake clock, so that an outage's edges can be put anywhere in the beat.
import { afterEach, expect, test, vi } from "vitest";

// Unit tests share their modules, so the mocks must reach this one import and no other.
vi.resetModules();
vi.doMock("../../../src/util/clock.ts", () => ({ now: () => Date.now() }));
vi.doMock("node:timers/promises", () => ({ setTimeout: (ms) => new Promise((done) => setTimeout(done, ms)) }));
const { Sampler } = await import("../../../src/monitors/sampling/sampler.ts");
vi.doUnmock("../../../src/util/clock.ts");
vi.doUnmock("node:timers/promises");
vi.resetModules();

afterEach(() => vi.useRealTimers());

const wait = (ms) => new Promise((done) => setTimeout(done, ms));
const faults = {
  refuses: () => Promise.reject(new Error("refused")),
  freezes: (end) => wait(end - Date.now()),
};

test.for(Object.keys(faults))("an outage of 2 s in which the target %s is measured within 0.3 s", async (fault) => {
  for (let start = 1000; start < 1400; start += 19) {
    vi.useFakeTimers({ now: 0 });
    const outages = [];
    const probe = () => (Date.now() >= start && Date.now() < start + 2000 ? faults[fault](start + 2000) : wait(5));
    const listener = { onAnswer() {}, onOutage: (outage, isOver) => isOver && outages.push(outage) };
    void new Sampler(probe, 300, listener).run(new AbortController().signal);
    await vi.advanceTimersByTimeAsync(6000);
    vi.clearAllTimers();
    expect(outages).toHaveLength(1);
    expect(Math.abs(outages[0].to - outages[0].from - 2000)).toBeLessThanOrEqual(300);
  }
});
