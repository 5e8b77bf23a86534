apiVersion: seatrial/v1
kind: TestStep
delete:
  - { apiVersion: apps/v1, kind: Deployment, name: user }
  - { apiVersion: v1, kind: PersistentVolumeClaim, name: data }
