apiVersion: example.com/v1
kind: Website
metadata:
  name: shop
  finalizers: [example.com/viewer-role]
