apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: website-viewer:{{ .Namespace }}:shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
---
apiVersion: v1
kind: Service
metadata:
  name: shop
