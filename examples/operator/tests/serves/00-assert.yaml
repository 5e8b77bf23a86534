apiVersion: example.com/v1
kind: Website
metadata:
  name: shop
status:
  readyReplicas: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  ownerReferences:
    - { kind: Website, name: shop, controller: true }
spec:
  template:
    spec:
      containers:
        - image: nginx:1.27
---
apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  ports:
    - port: 80
