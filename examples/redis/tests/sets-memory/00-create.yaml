apiVersion: seatrial/v1
kind: TestStep
apply: [../../sample.yaml]
assert: [../../serving.yaml]
