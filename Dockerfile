FROM node:22-bookworm-slim AS build
WORKDIR /opt/scopebus
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN node scripts/build.js && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
ENV NODE_ENV=production SCOPEBUS_HOME=/var/lib/scopebus
WORKDIR /opt/scopebus
COPY --from=build /opt/scopebus/package.json /opt/scopebus/LICENSE ./
COPY --from=build /opt/scopebus/node_modules node_modules
COPY --from=build /opt/scopebus/dist dist
COPY --from=build /opt/scopebus/examples examples

# A new volume takes its owner from the folder that it is mounted on, so each must exist here.
WORKDIR /var/lib/scopebus
RUN ln -s /opt/scopebus/dist/services/cli/main.js /usr/local/bin/scopebus \
  && mkdir -p keys/nats keys/broker keys/audit keys/owner keys/local \
    tls/authority tls/server tls/public store broker audit benches \
    /srv/files /mnt/nats-2 /mnt/nats-3 \
  && chown -R node:node . /srv/files /mnt/nats-* \
  && chmod -R go= . /mnt/nats-*

# No secret is in the image: `scopebus init` makes them, in volumes.
USER 1000:1000
WORKDIR /srv/files
ENTRYPOINT ["scopebus"]
CMD ["--help"]
