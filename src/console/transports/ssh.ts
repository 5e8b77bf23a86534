// A shell or a command on a terminal over SSH. A host whose key is not known beforehand is never trusted.
import { existsSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import ssh2, { type AnyAuthMethod, type ClientChannel, type ServerHostKeyAlgorithm } from "ssh2";
import type { SshTarget } from "../../plan/dialogue.ts";
import { UserError } from "../../util/errors.ts";
import { shellJoin } from "../../util/shell.ts";
import { readText } from "../../util/text.ts";
import { unlessAborted } from "../../util/time.ts";
import { formatAddress } from "../definition/address.ts";
import { keyFingerprint, knownKeys } from "./known-hosts.ts";
import { dial, networkReason } from "./tcp.ts";
import { PermanentError, type Transport, terminal, writeTo } from "./transport.ts";

const keyTypes = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "ssh-rsa",
] as const;

function algorithmsFor(keyType: string): ServerHostKeyAlgorithm[] {
  return keyType === "ssh-rsa" ? ["rsa-sha2-512", "rsa-sha2-256", keyType] : keyTypes.filter((one) => one === keyType);
}

export function sshTransport(target: SshTarget): Transport {
  const { host, port = 22, user = userInfo().username, command } = target;
  const logins = loginsFor(target, user);
  const trust = trustFor(target, port);
  return {
    description: `ssh ${user}@${formatAddress(host, port)}`,
    kind: command ? "program" : "session",
    async open({ onData, onClose }, signal) {
      const sock = await dial(host, port, signal);
      const client = new ssh2.Client();
      let distrust: string | undefined;
      let reason = "the server closed the connection";
      const opening = new Promise<ClientChannel>((resolve, reject) => {
        const opened = (error: Error | undefined, stream: ClientChannel) =>
          error ? reject(new UserError(`the server refused a terminal: ${error.message}`)) : resolve(stream);
        const pty = { term: terminal.name, cols: terminal.columns, rows: terminal.rows };
        client
          .on("ready", () => (command ? client.exec(shellJoin(command), { pty }, opened) : client.shell(pty, opened)))
          .on("error", (error) => {
            reason = networkReason(error);
            if (distrust) reject(new PermanentError(distrust));
            // An agent that cannot be reached leaves the other ways to log in.
            else if (error.level === "agent") reason = "the server closed the connection";
            else if (error.level !== "client-authentication") reject(new UserError(reason));
            else reject(new UserError(`the server accepts none of the keys or passwords for ${user}`));
          })
          .on("close", () => reject(new UserError(reason)));
      });
      client.connect({
        sock,
        username: user,
        authHandler: [...logins],
        algorithms: { serverHostKey: trust.algorithms },
        hostVerifier: (key: Buffer) => {
          distrust = trust.objection(key);
          return distrust === undefined;
        },
        readyTimeout: 0,
        keepaliveInterval: 15_000,
      });
      const stream = await unlessAborted(opening, signal).catch((error) => {
        sock.destroy();
        throw error;
      });
      stream.stderr.on("data", onData);
      stream
        .on("data", onData)
        .on("error", () => {})
        // A quick command's `exit` event comes before anything listens. This one waits for the output to be read.
        .on("close", (code?: number | null, killer?: string) => {
          const end = killer ? `was killed by ${killer}` : `exited with status ${code}`;
          onClose(code === undefined ? reason : `the remote ${command ? "command" : "shell"} ${end}`);
        });
      return {
        ending: "\r",
        write: (bytes) => writeTo(stream, bytes),
        close() {
          client.end();
          sock.destroySoon();
        },
      };
    },
  };
}

function trustFor({ host, hostKey, knownHosts }: SshTarget, port: number) {
  const usual = [join(homedir(), ".ssh", "known_hosts"), "/etc/ssh/ssh_known_hosts"];
  const files = knownHosts ? [knownHosts] : usual.filter((file) => existsSync(file));
  const known = hostKey ? [] : files.flatMap((file) => knownKeys(file, host, port));
  // The server shows one of its keys, so we ask first for the types that we could recognise.
  const types = [...known.flatMap(({ type, isRevoked }) => (isRevoked ? [] : type)), ...keyTypes];
  const where = knownHosts ?? usual[0];
  return {
    algorithms: [...new Set(types.flatMap(algorithmsFor))],
    objection(key: Buffer): string | undefined {
      const shown = keyFingerprint(key);
      if (hostKey) return hostKey === shown ? undefined : `its host key is ${shown}, not ${hostKey}`;
      const entries = known.filter((entry) => entry.key.equals(key));
      if (entries.some(({ isRevoked }) => isRevoked)) return `its host key, ${shown}, is revoked`;
      if (entries.length > 0) return undefined;
      if (known.some(({ isRevoked }) => !isRevoked)) return `its host key, ${shown}, is not the one in ${where}`;
      return `its host key, ${shown}, is not known; if that is the right key, add it to ${where} or give it as the host key`;
    },
  };
}

function loginsFor({ identity, passwordEnv }: SshTarget, username: string): AnyAuthMethod[] {
  const password = passwordEnv === undefined ? undefined : process.env[passwordEnv];
  if (passwordEnv !== undefined && password === undefined) {
    throw new UserError(`the variable ${passwordEnv}, which should hold the SSH password, is not set`);
  }
  const logins: AnyAuthMethod[] = [{ type: "none", username }];
  const usual = ["id_ed25519", "id_ecdsa", "id_rsa"].map((name) => join(homedir(), ".ssh", name));
  // A device may allow few attempts, so what the user named is all that we try.
  const isNamed = identity !== undefined || password !== undefined;
  if (!isNamed && process.env.SSH_AUTH_SOCK) logins.push({ type: "agent", username, agent: process.env.SSH_AUTH_SOCK });
  for (const file of identity ? [identity] : isNamed ? [] : usual.filter((one) => existsSync(one))) {
    const key = ssh2.utils.parseKey(readText(file), password);
    if (!(key instanceof Error) && key.isPrivateKey()) logins.push({ type: "publickey", username, key });
    else if (identity) {
      const reason = key instanceof Error ? key.message : "it is a public key";
      throw new UserError(`cannot use the key: ${reason}`, { file });
    }
  }
  // With a key, the password is its passphrase, and must not be sent to the server.
  if (password === undefined || identity) return logins;
  return [
    ...logins,
    { type: "password", username, password },
    {
      type: "keyboard-interactive",
      username,
      prompt: (_name, _instructions, _language, prompts, finish) => finish(prompts.map(() => password)),
    },
  ];
}
