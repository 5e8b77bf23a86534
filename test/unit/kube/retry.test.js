import { expect, onTestFinished, test, vi } from "vitest";
import { ApiError } from "../../../src/kube/errors.ts";
import { retry } from "../../../src/kube/retry.ts";

const failingOnce = (status, message) =>
  vi.fn().mockRejectedValueOnce(new ApiError(status, { message })).mockResolvedValue("done");

test.for([
  [409, "the object has been modified"],
  [429, "too many requests"],
  [500, "failed calling webhook"],
  [503, "shutting down"],
  [403, "error looking up service account n/default: not found"],
])("%i %s is tried again", async ([status, message]) => {
  await expect(retry(20_000, undefined, failingOnce(status, message))).resolves.toBe("done");
});

test.for([
  [400, "admission webhook denied the request"],
  [403, "forbidden"],
  [409, "Precondition failed: UID"],
  [409, "the UID in the precondition (a) does not match the UID in record (b)"],
  [422, "invalid"],
])("%i %s is final", async ([status, message]) => {
  await expect(retry(20_000, undefined, failingOnce(status, message))).rejects.toThrow(message);
});

test.for([
  ["a few slow 500s", [500, 500, 500]],
  ["500s with an outage among them", [500, 500, 500, 500, 500, 503, 500]],
])("%s are not yet the server's last word", async ([, statuses]) => {
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const attempt = async () => {
    now += 2000;
    if (statuses.length > 0) throw new ApiError(statuses.shift(), { kind: "Status", message: "internal" });
    return "done";
  };
  await expect(retry(20_000, undefined, attempt)).resolves.toBe("done");
});

test("at the timeout the last refusal is given", async () => {
  const busy = () => Promise.reject(new ApiError(503, { message: "busy" }));
  await expect(retry(50, undefined, busy)).rejects.toThrow("busy (tried for 50 ms)");
});
