apiVersion: seatrial/v1
kind: TestAssert
commands:
  - command: kubectl auth can-i list configmaps --as system:serviceaccount:$NAMESPACE:reader
    namespaced: true
  - command: kubectl auth can-i list secrets --as system:serviceaccount:$NAMESPACE:reader
    namespaced: true
    exitCode: 1
    stdout: { matches: ^no\b }
