apiVersion: seatrial/v1
kind: TestStep
expectedDisruption: [pod-lifecycle, restarts]
---
apiVersion: example.com/v1
kind: Website
metadata:
  name: broken
spec:
  # On the simulated node, this tag plants a crash loop.
  image: nginx:seatrial-crash-loop
