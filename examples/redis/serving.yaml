apiVersion: example.com/v1
kind: Redis
metadata:
  name: store
status:
  phase: Serving
