apiVersion: seatrial/v1
kind: TestStep
reject:
  - message: the image nginx:latest needs a tag other than latest
    object:
      apiVersion: example.com/v1
      kind: Website
      metadata:
        name: drifting
      spec:
        image: nginx:latest
