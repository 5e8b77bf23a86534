// A controller that is held up by the API server, or by a webhook behind it.
import { describeWrite } from "../../proxy/faults/matching.ts";
import type { RequestSpan } from "../../proxy/traffic.ts";
import { formatDuration } from "../../util/time.ts";
import type { Activity } from "../activity.ts";
import type { Cause, Evidence } from "../evidence.ts";

const longMs = 1000;

export const describeWait = (title: string, request: RequestSpan, now: number): string =>
  `${title} has waited ${formatDuration(now - request.from)} for the answer to ${describeWrite(request)}`;

export const pendingRequest = ({ requestTimes }: Activity, { now, isOwn }: Evidence): RequestSpan | undefined =>
  requestTimes.between(0, now - longMs).find((one) => one.to === undefined && isOwn(one));

export function unansweredRequests(evidence: Evidence): Cause[] {
  return evidence.controllers.flatMap((controller) => {
    const { title } = controller;
    const request = pendingRequest(controller, evidence);
    return request ? [{ key: `${title} waits`, lines: [describeWait(title, request, evidence.now)] }] : [];
  });
}
