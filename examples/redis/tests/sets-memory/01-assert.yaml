apiVersion: seatrial/v1
kind: TestAssert
commands:
  - command: kubectl -n $NAMESPACE exec store-0 -- redis-cli config get maxmemory
    stdout: { contains: "33554432" }
