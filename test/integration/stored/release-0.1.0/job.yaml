apiVersion: v1
kind: Namespace
metadata:
  name: first-release
  labels:
    app.kubernetes.io/name: seatrial
    app.kubernetes.io/instance: first-release
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: first-release
  namespace: first-release
  labels:
    app.kubernetes.io/name: seatrial
    app.kubernetes.io/instance: first-release
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: seatrial:first-release:first-release
  labels:
    app.kubernetes.io/name: seatrial
    app.kubernetes.io/instance: first-release
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cluster-admin
subjects:
  - kind: ServiceAccount
    name: first-release
    namespace: first-release
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: first-release-records
  namespace: first-release
  labels:
    app.kubernetes.io/name: seatrial
    app.kubernetes.io/instance: first-release
rules:
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - create
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: first-release-records
  namespace: first-release
  labels:
    app.kubernetes.io/name: seatrial
    app.kubernetes.io/instance: first-release
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: first-release-records
subjects:
  - kind: ServiceAccount
    name: first-release
    namespace: first-release
---
apiVersion: v1
kind: Secret
metadata:
  name: first-release-env
  namespace: first-release
  labels:
    app.kubernetes.io/name: seatrial
    app.kubernetes.io/instance: first-release
data:
  SEATRIAL_POD_SECRET_WORDS: WyItLXRlbXBsYXRlLXZhciIsImdyZWV0aW5nPWhlbGxvIiwiLS10ZW1wbGF0ZS12YXIiLCJwYXNzd29yZD1tYWRlLXVwIl0=
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: first-release-suite-000
  namespace: first-release
  labels:
    app.kubernetes.io/name: seatrial
    app.kubernetes.io/instance: first-release
immutable: true
binaryData:
  suite-000: H4sIAAAAAAAC/+2YMW/bMBCFNedXHDjL0tGyJUBr504tsgQZGPPsMKZIgaTcBAL/exC39SC0aFHYSlzwWwQcBAjC43vvpIfBSE3Fk7cmuxSIWK9W8Kv5kXoJk3nd1A1kmM3A4INwGeIZXhIR4XS9EkYmlaNNsO6FtWyrNHmWM60MDT1r70amJGtZKHeOKHgW72OW+I84Kl6G8pLPQMRmvf69/6d2Qax5s4Rsnfw/m/7f/V1+EP2bVV0l/d9Bf8SF8J5cKF5Ep+fpf15VE/358rgTpP6fof9Fr27JeWVNCweew14Z2cIna7Zq91n0OXQUhBRBtDAa0VELx6OizC7m8GMe6Dm08EhaW+iEpMXQx3iTyvUq/d+JPRU7G7penykE/uT/hk/9XyHy5P8r8z8bRyhuhfPFzzsgRjgNe+H9N+skxMhSOnw0/9vwSO5CXwH/sP9VPO1/76A/4mIrlD7n8vcX+c+baf7zalmn/J89//dDCLqQdCgP/IGCONXBV/LhS6A+h43tOmGkb+Fu9Bun+rfg3wrt6e3fUEr1RCKRuBZeAa3JhwIAGgAA
---
apiVersion: batch/v1
kind: Job
metadata:
  name: first-release
  namespace: first-release
  labels:
    app.kubernetes.io/name: seatrial
    app.kubernetes.io/instance: first-release
spec:
  completionMode: Indexed
  completions: 1
  parallelism: 1
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      - action: FailIndex
        onExitCodes:
          containerName: seatrial
          operator: In
          values:
            - 1
            - 2
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: seatrial
        app.kubernetes.io/instance: first-release
    spec:
      restartPolicy: Never
      serviceAccountName: first-release
      automountServiceAccountToken: true
      terminationGracePeriodSeconds: 60
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: seatrial
          image: localhost/seatrial:0.1.0
          command:
            - seatrial
            - in-pod
            - --
          args:
            - t
            - --test
            - greets
            - --skip-delete
            - --timeout
            - "90"
          env:
            - name: HOME
              value: /seatrial/work
            - name: SEATRIAL_POD_WORK
              value: /seatrial/work
            - name: SEATRIAL_POD_BUNDLE
              value: /seatrial/bundle
            - name: SEATRIAL_POD_SHARDS
              value: "1"
            - name: SEATRIAL_POD_JOB
              value: first-release
            - name: SEATRIAL_POD_JOB_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
            - name: SEATRIAL_POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: SEATRIAL_POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          volumeMounts:
            - name: seatrial-work
              mountPath: /seatrial/work
            - name: seatrial-bundle
              mountPath: /seatrial/bundle
              readOnly: true
          envFrom:
            - secretRef:
                name: first-release-env
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
      volumes:
        - name: seatrial-work
          emptyDir: {}
        - name: seatrial-bundle
          projected:
            sources:
              - configMap:
                  name: first-release-suite-000
