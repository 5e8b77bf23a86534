# podman build -t localhost/seatrial:0.1.0 .    (or: docker build -f Containerfile -t localhost/seatrial:0.1.0 .)
ARG KUBECTL_VERSION=v1.34.3

FROM registry.k8s.io/kubectl:${KUBECTL_VERSION} AS kubectl

FROM docker.io/library/node:22-bookworm-slim AS build
WORKDIR /opt/seatrial
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npx tsdown --log-level error \
 && mkdir /package \
 && npm pack --ignore-scripts --pack-destination /package \
 && tar -xzf /package/*.tgz -C /package \
 && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
 && mv node_modules /package/package/

FROM docker.io/library/node:22-bookworm-slim
# Suites call kubectl and sh, and may come from a git URL.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git \
 && rm -rf /var/lib/apt/lists/*
COPY --from=kubectl /bin/kubectl /usr/local/bin/kubectl
COPY --from=build /package/package /opt/seatrial
RUN chmod +x /opt/seatrial/dist/seatrial.js \
 && ln -s /opt/seatrial/dist/seatrial.js /usr/local/bin/seatrial \
 && ln -s /opt/seatrial/dist/seatrial.js /usr/local/bin/kubectl-seatrial
# By number, which is how Kubernetes checks runAsNonRoot.
USER 1000:1000
WORKDIR /home/node
ENTRYPOINT ["seatrial"]
