apiVersion: v1
kind: Pod
metadata:
  labels: { app: agent }
status: { phase: Running }
