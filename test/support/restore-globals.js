// Test files share a process, so what one has stubbed must not reach the next.
import { afterAll, vi } from "vitest";

afterAll(() => void vi.useRealTimers().unstubAllEnvs().unstubAllGlobals().restoreAllMocks());
