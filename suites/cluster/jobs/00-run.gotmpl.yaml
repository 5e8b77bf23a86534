apiVersion: seatrial/v1
kind: TestStep
waitForReady: true
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: once}
      # On simulated nodes this tests only the Job controller.
      annotations: {seatrial/exit-code: "0"}
    spec:
      terminationGracePeriodSeconds: 1
      securityContext: {runAsNonRoot: true, runAsUser: 65534, seccompProfile: {type: RuntimeDefault}}
      restartPolicy: Never
      containers:
        - name: main
          image: {{ .Vars.image | default "registry.k8s.io/e2e-test-images/busybox:1.36.1-1" | quote }}
          command: ["true"]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
