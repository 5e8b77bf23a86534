# The same cases, with the operator deployed as it would be in production.
apiVersion: seatrial/v1
kind: TestSuite
testDirs: [tests, webhook-tests]
crdDir: crds
timeout: 60
commands:
  - command: sh deploy/install.sh
    timeout: 180
