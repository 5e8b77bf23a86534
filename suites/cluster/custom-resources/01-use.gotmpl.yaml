apiVersion: {{ .Namespace }}.seatrial.test/v1
kind: Probe
metadata: {name: valid}
spec: {}
---
apiVersion: seatrial/v1
kind: TestStep
reject:
  - message: greater than or equal to 1
    object:
      apiVersion: {{ .Namespace }}.seatrial.test/v1
      kind: Probe
      metadata: {name: invalid}
      spec: {size: 0}
