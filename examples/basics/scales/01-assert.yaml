apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
status:
  readyReplicas: 3
