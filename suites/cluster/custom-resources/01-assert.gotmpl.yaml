apiVersion: {{ .Namespace }}.seatrial.test/v1
kind: Probe
metadata: {name: valid}
spec: {size: 3}
