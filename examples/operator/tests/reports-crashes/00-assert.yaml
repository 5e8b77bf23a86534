apiVersion: seatrial/v1
kind: TestAssert
consistently: 1s
---
apiVersion: example.com/v1
kind: Website
metadata:
  name: broken
status:
  conditions:
    - { type: Ready, status: "False", message: 0 of 1 pods are ready }
