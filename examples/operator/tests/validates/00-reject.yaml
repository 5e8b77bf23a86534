apiVersion: seatrial/v1
kind: TestStep
reject:
  - message: spec.replicas.*less than or equal to 10
    object:
      apiVersion: example.com/v1
      kind: Website
      metadata:
        name: huge
      spec:
        image: nginx:1.27
        replicas: 11
