apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  labels: { kubernetes.io/service-name: web }
endpoints:
  - conditions: { ready: true }
