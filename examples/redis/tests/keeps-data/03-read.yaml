apiVersion: seatrial/v1
kind: TestStep
commands:
  - command: kubectl -n $NAMESPACE exec store-0 -- redis-cli get greeting
    stdout: { equals: ahoy }
