// The local cluster's own controllers, as a program. It runs in the cluster's folder.
import { clusterFiles } from "../flags.ts";
import { startControllers } from "./controllers.ts";

startControllers({ kubeconfig: clusterFiles.kubeconfig, log: console.error });
