apiVersion: seatrial/v1
kind: TestSuite
testDirs: [tests]
crdDir: crds
timeout: 15
timeouts: { cleanup: 20s }
controllers:
  - name: website-operator
    build: node ../../scripts/bundle.js
    sources: [src, tsdown.config.js]
    command: node dist/operator.js
    ports: [HEALTH_PORT]
    ready:
      url: http://127.0.0.1:$HEALTH_PORT/readyz
