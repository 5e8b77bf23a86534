apiVersion: v1
kind: Pod
metadata: { name: db-0 }
status: { phase: Running }
