apiVersion: v1
kind: Pod
metadata:
  name: store-0
status:
  containerStatuses:
    - ready: true
