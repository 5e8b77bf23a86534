apiVersion: example.com/v1
kind: Redis
metadata:
  name: store
spec:
  maxMemoryMiB: 32
