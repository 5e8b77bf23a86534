// A folder in a git repository, spelt as kustomize spells one: `https://host/repo.git//path?ref=v1`.
import { displayUrl } from "../util/download.ts";

export interface GitLocation {
  repository: string;
  path: string;
  ref: string;
  /** Without credentials. */
  display: string;
}

const remote = /^(?:[a-z+]+:\/\/|[\w.-]+@[\w.-]+:)/;
const parts = /^(git\+)?((?:[a-z]+:\/\/)?.+?)(?:\/\/(.*?))?(?:(?:\?ref=|#)(.*))?$/s;

export function parseGitUrl(text: string): GitLocation | undefined {
  const [, prefix, repository = "", path = "", ref = ""] = (remote.test(text) && parts.exec(text)) || [];
  if (!prefix && !/\.git\/?$|^(git|ssh):\/\//.test(repository)) return undefined;
  const shown = /^https?:/.test(repository) ? displayUrl(repository) : repository;
  return {
    repository,
    path,
    ref: ref || "HEAD",
    display: `${prefix ?? ""}${shown}${path && `//${path}`}${ref && `?ref=${ref}`}`,
  };
}
