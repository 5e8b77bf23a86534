// The local cluster's own controllers, as a program. It runs in the cluster's folder, and is given the path of
// kube-controller-manager.
import { startControllers } from "./controllers.ts";

startControllers({ folder: process.cwd(), controllerManager: process.argv[2] ?? "", log: console.error });
