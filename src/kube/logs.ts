import type { Client } from "./client.ts";
import { ApiError } from "./errors.ts";
import { objectPath } from "./paths.ts";

export interface LogRequest {
  namespace: string;
  pod: string;
  container: string;
  previous?: boolean;
  tailLines?: number;
  sinceSeconds?: number;
  limitBytes: number;
}

export async function readLog(client: Client, request: LogRequest, signal?: AbortSignal): Promise<string> {
  const { namespace, pod, ...options } = request;
  const query = { apiVersion: "v1", kind: "Pod", namespace, name: pod };
  const given = Object.entries(options).flatMap(([key, value]): [string, string][] =>
    value ? [[key, `${value}`]] : [],
  );
  const path = `${objectPath(await client.discovery.find(query, signal), query)}/log?${new URLSearchParams(given)}`;
  const { status, body } = await client.connection.request({ method: "GET", path, signal });
  if (status !== 200) throw new ApiError(status, body);
  return body;
}
