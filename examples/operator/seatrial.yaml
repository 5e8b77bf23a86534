apiVersion: seatrial/v1
kind: TestSuite
testDirs: [tests]
crdDir: crds
timeout: 15
timeouts: { cleanup: 20s }
commands:
  - command: node ../../scripts/bundle.js
controllers:
  - name: website-operator
    command: node dist/operator.js
    ports: [HEALTH_PORT]
    ready:
      url: http://127.0.0.1:$HEALTH_PORT/readyz
