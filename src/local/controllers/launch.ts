// Runs the local cluster's own controllers, in this process or in one of their own.
import { appendFile } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { ComponentOptions, Components } from "../components.ts";
import { clusterFiles } from "../flags.ts";

const name = "controllers";

export interface LaunchOptions extends ComponentOptions {
  /** This process may block while it waits for the cluster, as with `execSync`. */
  mayBlock?: boolean;
}

/** Gives the function that stops them, if they run in this process. */
export async function launchOwnControllers(components: Components, options: LaunchOptions) {
  if (options.keep || options.mayBlock) {
    // The build puts this entry beside every other file.
    const program = fileURLToPath(new URL("seatrial-controllers.js", import.meta.url));
    return void (await components.launch(name, process.execPath, [program]));
  }
  const folder = components.folder.path;
  const { startControllers } = await import("./controllers.ts");
  return startControllers({
    kubeconfig: join(folder, clusterFiles.kubeconfig),
    log(line) {
      options.onOutput?.(name, `${line}\n`);
      appendFile(join(folder, `${name}.log`), `${line}\n`, { mode: 0o600 }, () => {});
    },
  });
}
