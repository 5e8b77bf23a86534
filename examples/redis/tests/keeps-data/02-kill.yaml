apiVersion: seatrial/v1
kind: TestStep
commands:
  # It returns once this pod is gone, so the assertion is about the next one.
  - command: kubectl -n $NAMESPACE delete pod store-0 --now
