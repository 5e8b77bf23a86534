// Checks one cluster or user of a kubeconfig, by the rules of client-go's clientcmd.
import { didYouMean } from "../../util/spelling.ts";
import type { Cluster, ExecPlugin, User } from "./access.ts";
import { parseAddress, proxySchemes, serverSchemes } from "./address.ts";
import type { Field } from "./kubeconfig-field.ts";

const execExtension = "client.authentication.k8s.io/exec";
const execVersions = ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];
const interactiveModes = ["Never", "IfAvailable", "Always"];

export function readCluster(field: Field): Cluster {
  const server = parseAddress(field.get("server").requiredText(), serverSchemes);
  if (!server) throw field.get("server").error("must be an https:// or http:// URL");
  const proxyText = field.get("proxy-url").text();
  const proxy = proxyText === undefined ? undefined : parseAddress(proxyText, proxySchemes);
  if (proxyText && !proxy) throw field.get("proxy-url").error("must be an http://, https:// or socks5:// URL");
  const authority = readPem(field, "certificate-authority", "CERTIFICATE");
  const insecure = field.get("insecure-skip-tls-verify");
  if (authority && insecure.flag()) throw insecure.error("cannot be set together with a certificate authority");
  const extension = field
    .get("extensions")
    .items()
    .find((item) => item.get("name").text() === execExtension)
    ?.get("extension").value;
  return {
    server: server.href.replace(/\/?([?#].*)?$/, ""),
    "certificate-authority-data": authority,
    "insecure-skip-tls-verify": insecure.flag(),
    "tls-server-name": field.get("tls-server-name").text(),
    "proxy-url": proxy?.href,
    "disable-compression": field.get("disable-compression").flag(),
    extensions: extension === undefined ? undefined : [{ name: execExtension, extension }],
  };
}

export function readUser(field: Field): User {
  const certificate = readPem(field, "client-certificate", "CERTIFICATE");
  const key = certificate && readPem(field, "client-key", "PRIVATE KEY");
  if (certificate && !key) throw field.error("has a client certificate, so it needs client-key or client-key-data");
  const user: User = {
    "client-certificate-data": certificate,
    "client-key-data": key,
    token: field.get("token").text()?.trim(),
    tokenFile: field.get("tokenFile").path(),
    username: field.get("username").text(),
    password: field.get("password").text(),
    exec: readExecPlugin(field.get("exec")),
    "auth-provider": readAuthProvider(field.get("auth-provider")),
    as: field.get("as").text(),
    "as-uid": field.get("as-uid").text(),
    "as-groups": field.get("as-groups").texts(),
    "as-user-extra": readMap(field.get("as-user-extra"), (values) => values.texts() ?? []),
  };
  if (!user.token) field.get("tokenFile").fileContent();
  if ((user.token || user.tokenFile) && (user.username || user.password)) {
    throw field.error("has both a token and a username or password; keep one");
  }
  if (user.exec && user["auth-provider"]) throw field.error("has both exec and auth-provider; keep one");
  if (!user.as && (user["as-uid"] || user["as-groups"] || user["as-user-extra"])) {
    throw field.error("has as-uid, as-groups or as-user-extra, so it needs as, the user to impersonate");
  }
  return user;
}

/** The base64 of `NAME-data`, or of the file that `NAME` names. */
function readPem(parent: Field, name: string, label: string): string | undefined {
  const [file, data] = [parent.get(name), parent.get(`${name}-data`)];
  const encoded = data.text();
  if (encoded && file.text()) throw data.error(`cannot be set together with ${name}`);
  const content = encoded ? Buffer.from(encoded, "base64") : file.fileContent();
  if (content && !content.includes(`${label}-----`)) {
    const wanted = `a ${label.toLowerCase()} in PEM form`;
    throw encoded ? data.error(`must be the base64 of ${wanted}`) : file.error(`must name a file with ${wanted}`);
  }
  return content?.toString("base64");
}

function readExecPlugin(field: Field): ExecPlugin | undefined {
  if (field.value === undefined) return undefined;
  const command = field.get("command").requiredText();
  const env = field
    .get("env")
    .items()
    .map((item) => ({ name: item.get("name").requiredText(), value: item.get("value").text() ?? "" }));
  const mode = field.get("interactiveMode");
  return {
    apiVersion: oneOf(field.get("apiVersion"), execVersions),
    // A bare name is looked up on PATH.
    command: (command.includes("/") && field.get("command").path()) || command,
    args: field.get("args").texts(),
    env: env.length === 0 ? undefined : env,
    installHint: field.get("installHint").text(),
    provideClusterInfo: field.get("provideClusterInfo").flag(),
    interactiveMode: mode.value === undefined ? "IfAvailable" : oneOf(mode, interactiveModes),
  };
}

function readAuthProvider(field: Field): User["auth-provider"] {
  if (field.value === undefined) return undefined;
  const name = field.get("name").requiredText();
  if (name !== "oidc") {
    const plugins: Record<string, string> = { gcp: "gke-gcloud-auth-plugin", azure: "kubelogin" };
    const instead = Object.hasOwn(plugins, name) ? `the exec plugin ${plugins[name]}` : "an exec plugin";
    throw field.error(`"${name}" is not supported, only "oidc" is; use ${instead}`);
  }
  field.get("config").get("id-token").requiredText();
  return { name, config: readMap(field.get("config"), (value) => value.text() ?? "") ?? {} };
}

function readMap<T>(field: Field, read: (value: Field) => T): Record<string, T> | undefined {
  const entries = field.entries();
  return entries.length === 0 ? undefined : Object.fromEntries(entries.map(([key, value]) => [key, read(value)]));
}

function oneOf(field: Field, allowed: readonly string[]): string {
  const text = field.requiredText();
  if (!allowed.includes(text)) throw field.error(`must be one of ${allowed.join(", ")}${didYouMean(text, allowed)}`);
  return text;
}
