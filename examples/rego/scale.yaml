# seatrial run scale.yaml --fixtures fixtures --policies policies --local

skip contains "this cluster has no Deployments" if not data.resources.deployments[".versions"]

---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
$apply:
  fixture:
    as: rego-example/shop

---
import data.workloads

shop := object.get(data.resources, ["rego-example", "deployments", "shop"], {"metadata": {"name": "shop"}})

check_ready contains workloads.has_ready(shop, 1)

---
# A patch: what it leaves out stays.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: rego-example
spec:
  replicas: 3

---
ready contains name if {
	some name, pod in data.resources["rego-example"].pods
	pod.metadata.labels.app == "shop"
	some condition in pod.status.conditions
	condition.type == "Ready"
	condition.status == "True"
}

error_pods contains sprintf("%d of 3 Pods of shop are ready", [count(ready)]) if count(ready) != 3

---
# $check replaces "the server must accept it".
apiVersion: v1
kind: Service
metadata:
  name: shop
  namespace: rego-example
spec:
  ports:
    - port: 70000
$check: |
  error contains "a port above 65535 must be refused" if not input.error.reason == "Invalid"
