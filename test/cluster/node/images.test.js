// What pods get, from Debian's docker-registry and from --load-image.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { beforeAll, describe } from "vitest";
import { apiOf, eventually, unique } from "../../support/api.js";
import { test } from "../../support/cli.js";
import { archiveFiles, imageOf, tarOf } from "../../support/image-archive.js";
import { scriptImage } from "../../support/images.js";
import { account, basicOf, startRegistry } from "../../support/registry.js";

const api = apiOf("node");
const saying = (word) => scriptImage(`echo -n ${word} >/dev/termination-log`);
let open, locked, namespace;

beforeAll(async () => {
  open = await startRegistry();
  locked = await startRegistry({ signIn: "basic" });
  namespace = await api.namespace();
  await eventually(async () => (await api.get(`/api/v1/namespaces/${namespace}/serviceaccounts/default`)).kind);
  return () => Promise.all([open.stop(), locked.stop(), api.delete(`/api/v1/namespaces/${namespace}`)]);
}, 300_000);

async function startPod(container, spec) {
  const name = unique("pod");
  const containers = [{ name: "main", ...container }];
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  const all = { restartPolicy: "Never", terminationGracePeriodSeconds: 0, containers, ...spec };
  await api.create(pods, { metadata: { name }, spec: all });
  return { name, status: async () => (await api.get(`${pods}/${name}`)).status.containerStatuses[0] };
}

/** What the pod's container said, or else the Event that tells why its image was not pulled. */
async function outcome(image, imagePullPolicy = "Always", spec = {}) {
  const { name, status } = await startPod({ image, imagePullPolicy }, spec);
  return eventually(async () => {
    const { terminated, waiting } = (await status()).state;
    if (terminated) return terminated.message;
    if (!/Pull/.test(waiting?.reason)) throw new Error(`${name} has not ended`);
    const { items } = await api.get(`/api/v1/namespaces/${namespace}/events?fieldSelector=involvedObject.name=${name}`);
    return items.find(({ message }) => message.startsWith("Failed to pull")).message;
  });
}

const load = (project, image, env) => project.run(["cluster", "up", "--load-image", image], { cluster: "node", env });

function save(project, files, compressor) {
  const tar = tarOf(files);
  writeFileSync(project.path("image"), compressor ? execFileSync(compressor, { input: tar, maxBuffer: 2 ** 24 }) : tar);
  return "image";
}

const without = (files, ...names) =>
  Object.fromEntries(Object.entries(files).filter(([name]) => !names.includes(name)));

describe.concurrent("a pull", () => {
  test("follows a tag in a registry on the host's loopback", async ({ expect }) => {
    for (const word of ["first", "second"]) {
      await open.push("moving:dev", saying(word));
      expect(await outcome(`${open.host}/moving:dev`)).toBe(word);
    }
  });

  test("needs the pod's secret where the registry asks for one", async ({ expect }) => {
    const image = saying("private");
    await locked.push("private:1", image);
    const config = JSON.stringify({ auths: { [locked.host]: { auth: basicOf(account) } } });
    await api.create(`/api/v1/namespaces/${namespace}/secrets`, {
      metadata: { name: "registry" },
      type: "kubernetes.io/dockerconfigjson",
      stringData: { ".dockerconfigjson": config },
    });
    const [byTag, byDigest] = [":1", `@${image.descriptor.digest}`].map((end) => `${locked.host}/private${end}`);
    // A kubelet that cannot read the Secret within a second pulls without it, and tries again later.
    const { status } = await startPod({ image: byTag }, { imagePullSecrets: [{ name: "registry" }] });
    await eventually(async () => expect((await status()).state.terminated?.message).toBe("private"));
    for (const said of await Promise.all([outcome(byTag), outcome(byDigest)])) {
      expect(said).toMatch(/status 401; check the image's name, and sign in with docker login/);
    }
  });

  test("that fails says why in the pod's Events", async ({ expect }) => {
    const [absent, offline] = await Promise.all([outcome(`${open.host}/absent:1`), outcome("seatrial.test/absent:1")]);
    expect(absent).toMatch(/absent:1: not found/);
    expect(offline).toContain("--offline forbids a download from seatrial.test");
  });
});

// Loads take turns, also with those of other files.
describe.concurrent("a loaded image", { timeout: 300_000 }, () => {
  test("is what pods get, whatever the registry has, and again after a change", async ({ project, expect }) => {
    const name = `${open.host}/built:latest`;
    await open.push("built:latest", saying("published"));
    expect(await outcome(name)).toBe("published");
    for (const word of ["built", "rebuilt", "built"]) {
      const result = await load(project, save(project, archiveFiles(name, saying(word))));
      expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining(`Loaded ${name}\n`) });
      // In this order, since a pull could put right what the loading left wrong.
      expect(await outcome(name, "IfNotPresent")).toBe(word);
      expect(await outcome(name, "Always")).toBe(word);
    }
  });

  test("replaces the earlier one in running containers, if it differs", async ({ project, expect }) => {
    const name = `seatrial.test/${unique("running")}:1`;
    const loadScript = (script) => load(project, save(project, archiveFiles(name, scriptImage(script))));
    await loadScript(`exec sleep 999 # ${name}`);
    const { status } = await startPod({ image: name }, { restartPolicy: "OnFailure" });
    await eventually(async () => expect((await status()).state.running).toBeDefined());
    expect(await loadScript(`exec sleep 999 # ${name}`)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`Unchanged: ${name}`),
    });
    expect((await loadScript("echo -n new >/dev/termination-log")).stderr).toContain("Restarting 1 container");
    await eventually(async () => expect((await status()).state.terminated?.message).toBe("new"));
  });

  test.for([
    ["Docker's layout, with gzip and a short name", "short:1", "short:1", ["oci-layout", "index.json"], "gzip"],
    ["the OCI layout, with a short name", "team/short", "docker.io/team/short:latest", ["manifest.json"]],
    ["podman's name for what it built", "localhost/team/podman:1", "team/podman:1", []],
  ])("%s", async ([, saved, used, omitted, compressor], { project, expect }) => {
    const files = without(archiveFiles(saved, saying(saved)), ...omitted);
    const { code, output } = await load(project, save(project, files, compressor));
    expect(code, output).toBe(0);
    expect(await outcome(used)).toBe(saved);
  });

  test("may come from a local engine", async ({ project, expect }) => {
    save(project, without(archiveFiles("engine:dev", saying("engine")), "oci-layout", "index.json"));
    project.write({ "bin/docker": `#!/bin/sh\n[ $1 = image ] || cp ${project.path("image")} "$3"\n` });
    const { code, output } = await load(project, "engine:dev", { PATH: `${project.path("bin")}:${process.env.PATH}` });
    expect(code, output).toBe(0);
    expect(await outcome("engine:dev")).toBe("engine");
  });

  test("that is broken leaves pods with no image, and not with the earlier one", async ({ project, expect }) => {
    const name = "seatrial.test/broken:1";
    expect((await load(project, save(project, archiveFiles(name, saying("earlier"))))).code).toBe(0);
    const lacking = { ...imageOf({ layers: [{ lost: unique("layer") }] }), blobs: new Map() };
    const result = await load(project, save(project, archiveFiles(name, lacking)));
    expect(result).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/cannot load the image image: .*not found/s),
    });
    expect(await outcome(name, "IfNotPresent")).toContain("loading this image has not finished");
  });
});
