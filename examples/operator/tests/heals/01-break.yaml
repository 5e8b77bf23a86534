apiVersion: seatrial/v1
kind: TestStep
delete:
  # Without a wait, as the operator may put it back before we see it gone.
  - { apiVersion: v1, kind: Service, name: shop, wait: false }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 0
