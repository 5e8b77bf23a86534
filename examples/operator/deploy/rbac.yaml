apiVersion: v1
kind: Namespace
metadata:
  name: website-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: website-operator
  namespace: website-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: website-operator
rules:
  - { apiGroups: [example.com], resources: [websites], verbs: [get, list, watch, patch] }
  - { apiGroups: [example.com], resources: [websites/status], verbs: [patch] }
  - { apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, patch] }
  - { apiGroups: [""], resources: [services], verbs: [list, watch, create, patch] }
  - { apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [create, patch, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: website-operator
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: website-operator }
subjects:
  - { kind: ServiceAccount, name: website-operator, namespace: website-system }
