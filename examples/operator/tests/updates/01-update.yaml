apiVersion: seatrial/v1
kind: TestStep
waitForReady: true
---
apiVersion: example.com/v1
kind: Website
metadata:
  name: shop
spec:
  image: nginx:1.28
  replicas: 3
