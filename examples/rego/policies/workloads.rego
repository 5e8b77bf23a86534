package workloads

import data.builtin.result

ready(deployment) := object.get(deployment, ["status", "readyReplicas"], 0)

has_ready(deployment, wanted) := result.Passf("%d replicas are ready", [wanted]) if {
	ready(deployment) == wanted
} else := result.Errorf("%s has %d ready replicas, and needs %d", [deployment.metadata.name, ready(deployment), wanted])
