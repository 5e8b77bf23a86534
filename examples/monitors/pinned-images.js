// A monitor of one's own: no Deployment that appears or changes during the run may use a floating image tag.
const isFloating = (image) => !image.includes("@") && !/:(?!latest$)[\w.-]+$/.test(image);

/** @type {import("seatrial").Monitor} */
export default {
  checks: ["images are pinned"],
  async startCollection({ cluster, recorder, options }) {
    await cluster.watch({ apiVersion: "apps/v1", kind: "Deployment" }, ({ type, object, at }) => {
      if (type !== "created" && type !== "changed") return;
      const { name, namespace, uid } = object.metadata;
      for (const { image } of object.spec.template.spec.containers) {
        if (!isFloating(image) || options.allowed?.includes(image)) continue;
        recorder.finding({
          key: `${uid} ${image}`,
          message: `Deployment ${namespace}/${name} runs ${image}`,
          from: at,
          locator: { kind: "Deployment", namespace, name },
        });
      }
    });
  },
};
