// Chainsaw's documents, in few words.
export const document = (kind, spec, metadata, version = "v1alpha1") => ({
  apiVersion: `chainsaw.kyverno.io/${version}`,
  kind,
  metadata,
  spec,
});

export const withSpec = (spec, files) => ({ "chainsaw-test.yaml": document("Test", spec), ...files });
export const steps = (...list) => withSpec({ steps: list });
export const trying = (...operations) => steps({ try: operations });

export const apply = (resource, more) => ({ apply: { resource, ...more } });
export const assert = (resource, more) => ({ assert: { resource, ...more } });
export const sh = (content, more) => ({ script: { content, ...more } });
export const bind = (values) => Object.entries(values).map(([name, value]) => ({ name, value }));

/** For an operation that must fail. */
export const soon = { timeout: "1s" };

/** So that a busy machine fails nothing that must pass. */
export const patient = ["apply", "assert", "cleanup", "delete", "error", "exec"].map((name) => `--${name}-timeout=90s`);
