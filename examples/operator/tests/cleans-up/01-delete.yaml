apiVersion: seatrial/v1
kind: TestStep
delete:
  - { apiVersion: example.com/v1, kind: Website, name: shop }
