apiVersion: seatrial/v1
kind: TestAssert
count: 2
---
apiVersion: v1
kind: Pod
metadata:
  labels: { app: web, release: second }
status: { phase: Running }
