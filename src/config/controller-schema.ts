// An entry of the `controllers` field.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { duration, fields, text, texts, whole } from "../formats/common/schema-parts.ts";

const portError = "a port is from 1 to 65535";
export const port = whole.min(1, portError).max(65535, portError);
const variableName = text.regex(/^[A-Za-z_]\w*$/, "it must be the name of a variable, such as HEALTH_PORT");

const ready = fields({
  url: text.describe("An http or https URL that must answer with a status from 200 to 399. May use variables."),
  port: z
    .union([port, text], { error: "it must be a port, or a variable that holds one" })
    .describe("A port on 127.0.0.1 that must accept a connection. May be a variable."),
  log: text.describe("A regular expression, in Go's syntax, that a line of its output must match."),
  lease: text.describe("A Lease, as name or namespace/name, that must get a new holder."),
  timeout: duration.describe("How long it may take to become ready. Default: 60s."),
});

const webhooks = fields({
  manifests: text.describe("A file, folder or kustomization of webhook configurations, beyond `manifestDirs`."),
  port: port.describe("The port that it serves on, if it cannot be told one. Default: a free one, in WEBHOOK_PORT."),
  services: texts.describe("Of the set-up's webhooks, it serves only those that name one of these Services."),
  convert: texts.describe("The names of CRDs that it converts at /convert, though their manifests do not say so."),
});

export const controller = fields({
  name: text
    .regex(/^\w[\w.-]{0,62}$/, "it must be up to 63 letters, digits, dots, dashes and underscores")
    .describe("Required. Names it in messages, and names its log file."),
  build: text.describe("A script for `sh -e` that builds it, with no time limit. `--watch` runs it again."),
  sources: texts.describe("The files and folders that `--watch` follows. Default: all that git does not ignore."),
  command: text.describe("The program and its arguments, split as a step's command is, with no shell."),
  script: text.describe("A script for sh, in place of a command."),
  args: texts.describe("More arguments, each one word. They may use variables. A script gets them as `$1` and on."),
  env: z.record(text, text).describe("Variables added to its environment. The values may use variables."),
  directory: text.describe("The folder that it runs in. Default: the current one."),
  ports: z.array(variableName).describe("Variables that each get a free port on 127.0.0.1."),
  rbac: text.describe(
    "Manifests or a kustomization with its ServiceAccount's rights, or `admin` for the run's own. Default: config/rbac, if that exists.",
  ),
  serviceAccount: text.describe("The ServiceAccount that it runs as, where `rbac` binds several."),
  ready: ready.describe("What must hold before cases start. Without it, a controller is ready once started."),
  webhooks: webhooks.describe("Gives it a serving certificate, and points the set-up's webhooks at it."),
});

export type ControllerFields = z.infer<typeof controller>;

/** Undefined for a controller that has the run's own rights. */
export function rbacPathOf({ rbac, directory = "." }: ControllerFields): string | undefined {
  const path = rbac ?? [join(directory, "config/rbac"), "config/rbac"].find((folder) => existsSync(folder));
  return path === "admin" ? undefined : path;
}
