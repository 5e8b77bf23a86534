// The flags of `chainsaw test` that kuttl does not have.

import type { ChainsawOverrides, KubeOverrides } from "../../config/overrides.ts";
import { mask } from "../../data/masking.ts";
import { displayUrl } from "../../util/download.ts";
import { choice, type Flag, type Group, text, toggle, value } from "./flag.ts";
import { once } from "./test.ts";
import { append, appendList, atLeast, duration, notBlank, withoutSecrets } from "./values.ts";

const timeout = (name: string) => value(`--${name}-timeout <duration>`, `the default timeout of ${name}`, duration);
const local = { ...once, isLocal: true };

export const chainsaw: Group<ChainsawOverrides> = {
  heading: "Chainsaw:",
  flags: {
    testDirs: value("--test-dir <dirs>", "folders to read as Chainsaw's, whatever they hold", appendList, once),
    testFile: text("--test-file <name>", "the name of a test's file (default: chainsaw-test)"),
    selectors: value("--selector <query>", "only the Tests whose labels match", append, once),
    includeTestRegex: text(
      "--include-test-regex <regexp>",
      "run tests whose chainsaw/NAME matches, like Go's -run",
      once,
    ),
    excludeTestRegex: text(
      "--exclude-test-regex <regexp>",
      "skip tests whose chainsaw/NAME matches, like Go's -skip",
      once,
    ),
    fullName: toggle("--full-name", "match the include and exclude patterns against chainsaw/FOLDER[NAME]"),
    shardIndex: value("--shard-index <number>", "which shard to run, counting from 0", atLeast(0), once),
    shardCount: value("--shard-count <number>", "how many shards the Tests are split into", atLeast(0), once),
    repeatCount: value("--repeat-count <number>", "the same as --repeat", atLeast(1), once),
    values: value("--values <files>", "files to merge into $values; - is standard input", appendList),
    set: value("--set <k=v,…>", "sets parts of $values, as Helm does", append, { rerun: withoutSecrets }),
    setString: value("--set-string <k=v,…>", "like --set, but the values stay text", append, { rerun: withoutSecrets }),
    template: toggle("--template", "fill in the expressions in manifests (default: true)"),
    compiler: choice("--default-compiler <language>", "the default expression language (default: jp)", ["jp", "cel"]),
    clusters: value("--cluster <name=file[:context]>", "a cluster that tests may name", appendList),
    noCluster: toggle("--no-cluster", "run without a cluster"),
    applyTimeout: timeout("apply"),
    assertTimeout: timeout("assert"),
    cleanupTimeout: timeout("cleanup"),
    deleteTimeout: timeout("delete"),
    errorTimeout: timeout("error"),
    execTimeout: timeout("exec"),
    delayBeforeCleanup: value("--cleanup-delay <duration>", "pause before a step's objects are deleted", duration),
    forceTerminationGracePeriod: value(
      "--force-termination-grace-period <duration>",
      "the grace period to set on the pods that tests apply",
      duration,
    ),
    deletionPropagationPolicy: choice(
      "--deletion-propagation-policy <policy>",
      "what becomes of dependents (default: Background)",
      ["Orphan", "Background", "Foreground"],
    ),
    fastNamespaceDeletion: toggle("--fast-namespace-deletion", "do not wait for a namespace to go"),
    remarshal: toggle("--remarshal", "has no effect: anchors always work"),
    reportFormat: choice(
      "--report-format <format>",
      "write a report in one of Chainsaw's formats",
      ["JSON", "XML", "JUNIT-TEST", "JUNIT-STEP", "JUNIT-OPERATION"],
      local,
    ),
    reportPath: text("--report-path <dir>", "the folder for the report of --report-format", local),
  },
};

const part = (name: string, help: string, more?: Partial<Flag<string>>) => text(`--kube-${name} <value>`, help, more);
const masked = { rerun: () => mask };

export const kube: Group<KubeOverrides> = {
  heading: "Chainsaw's overrides of the kubeconfig:",
  flags: {
    context: part("context", "the same as --context", { parse: notBlank }),
    as: part("as", "the same as --as"),
    asUid: part("as-uid", "the UID to impersonate"),
    asGroups: value("--kube-as-group <group>", "a group to impersonate; may be repeated", append),
    server: part("server", "the API server's URL", { parse: notBlank, rerun: displayUrl }),
    proxyUrl: part("proxy-url", "a proxy to reach it through", { rerun: displayUrl }),
    tlsServerName: part("tls-server-name", "the name that its certificate must have"),
    certificateAuthority: part("certificate-authority", "the file of its certificate authority"),
    insecureSkipTlsVerify: toggle("--kube-insecure-skip-tls-verify", "accept any certificate"),
    disableCompression: toggle("--kube-disable-compression", "ask for uncompressed replies"),
    clientCertificate: part("client-certificate", "the file of the user's certificate"),
    clientKey: part("client-key", "the file of its key"),
    token: part("token", "a bearer token", masked),
    username: part("username", "for basic authentication"),
    password: part("password", "for basic authentication", masked),
    namespace: part("namespace", "has no effect"),
    requestTimeout: part("request-timeout", "has no effect"),
    cluster: part("cluster", "not supported; use --kube-context", { hidden: true }),
    user: part("user", "not supported; use --kube-context", { hidden: true }),
  },
};
