# The group is this case's own, so that runs on one cluster do not meet.
apiVersion: seatrial/v1
kind: TestStep
waitForReady: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: probes.{{ .Namespace }}.seatrial.test
spec:
  group: {{ .Namespace }}.seatrial.test
  scope: Namespaced
  names: {kind: Probe, plural: probes}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer, minimum: 1, default: 3}
