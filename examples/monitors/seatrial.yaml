# In this folder: seatrial monitor --local -- kubectl create deployment web --image=nginx:latest
apiVersion: seatrial/v1
kind: TestSuite
monitors:
  modules:
    - path: pinned-images.js
      options:
        allowed: [busybox:latest]
  exceptions:
    - monitor: leaked-objects
      kind: Deployment
      reason: the command is meant to install it
