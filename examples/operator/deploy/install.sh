#!/bin/sh
# Deploys the operator, with a new certificate for its webhook.
set -eu
cd "$(dirname "$0")"
keys=$(mktemp -d)
trap 'rm -r "$keys"' EXIT
host=website-operator.website-system.svc
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/CN=$host" \
  -addext "subjectAltName=DNS:$host" -keyout "$keys/tls.key" -out "$keys/tls.crt" 2>/dev/null

kubectl apply -f rbac.yaml
kubectl -n website-system delete --ignore-not-found --cascade=foreground secret/webhook deployment/website-operator
kubectl -n website-system create secret tls webhook --key "$keys/tls.key" --cert "$keys/tls.crt"
sed "s|CA_BUNDLE|$(openssl base64 -A <"$keys/tls.crt")|" operator.yaml | kubectl apply -f -
kubectl -n website-system rollout status deployment/website-operator

# A Service leads to a ready pod only a moment later.
until kubectl -n website-system create --dry-run=server -f ../sample.yaml; do sleep 0.2; done
