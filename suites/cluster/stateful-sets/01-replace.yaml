apiVersion: seatrial/v1
kind: TestStep
delete:
  - { apiVersion: v1, kind: Pod, name: db-0 }
