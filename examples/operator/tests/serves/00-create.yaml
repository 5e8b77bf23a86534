apiVersion: seatrial/v1
kind: TestStep
apply: [../../sample.yaml]
waitForReady: true
