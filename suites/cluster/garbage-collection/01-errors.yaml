apiVersion: apps/v1
kind: ReplicaSet
metadata:
  labels: { app: owner }
---
apiVersion: v1
kind: Pod
metadata:
  labels: { app: owner }
