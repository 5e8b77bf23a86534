# Every pod of the site runs the new image, and there are three.
apiVersion: seatrial/v1
kind: TestAssert
match: all
count: 3
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    example.com/website: shop
spec:
  containers:
    - image: nginx:1.28
