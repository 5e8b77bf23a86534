// Runs the local cluster's own controllers, in this process or in one of their own.
import { appendFile } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { ComponentOptions, Components } from "../components.ts";
import type { OwnControllers } from "./controllers.ts";

const name = "controllers";

export interface LaunchOptions extends ComponentOptions {
  /** This process may block while it waits for the cluster, as with `execSync`. */
  mayBlock?: boolean;
}

/** Gives nothing if they have a process of their own, which ends with the other components. */
export async function launchOwnControllers(
  components: Components,
  controllerManager: string,
  options: LaunchOptions,
): Promise<OwnControllers | undefined> {
  if (options.keep || options.mayBlock) {
    // The build puts this entry beside every other file.
    const program = fileURLToPath(new URL("seatrial-controllers.js", import.meta.url));
    return void (await components.launch(name, process.execPath, [program, controllerManager]));
  }
  const folder = components.folder.path;
  const { startControllers } = await import("./controllers.ts");
  return startControllers({
    folder,
    controllerManager,
    log(line) {
      options.onOutput?.(name, `${line}\n`);
      appendFile(join(folder, `${name}.log`), `${line}\n`, { mode: 0o600 }, () => {});
    },
  });
}
