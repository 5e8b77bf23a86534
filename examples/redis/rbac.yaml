apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: redis-operator
rules:
  - { apiGroups: [example.com], resources: [redises], verbs: [list] }
  - { apiGroups: [example.com], resources: [redises/status], verbs: [patch] }
  - { apiGroups: [apps], resources: [statefulsets], verbs: [create, patch] }
  - { apiGroups: [""], resources: [services], verbs: [create, patch] }
