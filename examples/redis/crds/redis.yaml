apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: redises.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Redis, plural: redises }
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [maxMemoryMiB]
              properties:
                maxMemoryMiB: { type: integer, minimum: 1 }
            status:
              type: object
              properties:
                observedGeneration: { type: integer }
                phase: { type: string, enum: [Starting, Serving] }
