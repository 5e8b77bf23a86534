apiVersion: seatrial/v1
kind: TestStep
delete:
  - { apiVersion: apps/v1, kind: Deployment, name: owner }
