apiVersion: apps/v1
kind: Deployment
metadata:
  name: website-operator
  namespace: website-system
spec:
  selector:
    matchLabels: { app: website-operator }
  template:
    metadata:
      labels: { app: website-operator }
    spec:
      serviceAccountName: website-operator
      terminationGracePeriodSeconds: 1
      securityContext: { runAsNonRoot: true }
      containers:
        - name: operator
          image: website-operator:dev
          env:
            - { name: WEBHOOK_CERT_DIR, value: /certificates }
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
          readinessProbe:
            httpGet: { path: /readyz, port: 8081 }
            periodSeconds: 1
            timeoutSeconds: 10
          volumeMounts:
            - { name: certificates, mountPath: /certificates }
      volumes:
        - name: certificates
          secret: { secretName: webhook }
---
apiVersion: v1
kind: Service
metadata:
  name: website-operator
  namespace: website-system
spec:
  selector: { app: website-operator }
  ports:
    - { port: 443, targetPort: 9443 }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: website-operator
webhooks:
  - name: websites.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: { name: website-operator, namespace: website-system }
      caBundle: CA_BUNDLE # install.sh fills it in
    rules:
      - { apiGroups: [example.com], apiVersions: [v1], resources: [websites], operations: [CREATE, UPDATE] }
