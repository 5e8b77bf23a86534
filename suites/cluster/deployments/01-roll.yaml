apiVersion: seatrial/v1
kind: TestStep
waitForReady: true
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  template:
    metadata:
      labels: { release: second }
