apiVersion: seatrial/v1
kind: TestSuite
testDirs: [tests]
crdDir: crds
timeout: 60
containers: true
controllers:
  - name: redis-operator
    build: node ../../scripts/bundle.js
    sources: [src]
    command: node dist/operator.js
    rbac: rbac.yaml
    ready:
      log: watching
