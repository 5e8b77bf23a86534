# seatrial test examples/chainsaw --local
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: settings
spec:
  bindings:
    - name: greeting
      value: hello
  steps:
    - name: write and read
      try:
        - apply:
            resource:
              apiVersion: v1
              kind: ConfigMap
              metadata:
                name: settings
              data:
                greeting: ($greeting)
        - assert:
            resource:
              apiVersion: v1
              kind: ConfigMap
              metadata:
                name: settings
              data:
                (to_upper(greeting)): HELLO
