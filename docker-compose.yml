# A lab with each part in its own container. docs/deployment.md explains it.
#
#   SCOPEBUS_NAME=lab.example docker compose up --detach
#   SCOPEBUS_NAME=lab.example docker compose run --rm cli user add ada --role admin
#
# With `--profile cluster`, from the first start on, the log is kept on three nodes.
# There is no default secret: `init` makes them all, and each container is given only its own.
name: scopebus

x-confined: &confined
  user: "1000:1000"
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true

x-scopebus: &scopebus
  <<: *confined
  build: .
  environment: &environment
    SCOPEBUS_URL: tls://nats:7420
    SCOPEBUS_CA: /var/lib/scopebus/tls/public/ca.pem
    SCOPEBUS_PUBLIC_URL: tls://${SCOPEBUS_NAME:-localhost}:${SCOPEBUS_NATS_PORT:-7420}

x-health: &health
  interval: 10s
  timeout: 15s
  retries: 6
  start_period: 60s

x-part: &part
  <<: *scopebus
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    broker: { condition: service_healthy }

x-nats: &nats
  <<: *confined
  image: nats:${NATS_VERSION:-2.15}-alpine
  restart: unless-stopped
  networks:
    default: { aliases: [nats] }
  depends_on:
    init: { condition: service_completed_successfully }
    init-cluster: { condition: service_completed_successfully, required: false }
  healthcheck:
    <<: *health
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]

x-mounts:
  - &ca tls-public:/var/lib/scopebus/tls/public:ro
  - &certificate tls-server:/var/lib/scopebus/tls/server:ro
  - &nats-config keys-nats:/var/lib/scopebus/keys/nats:ro
  - &files files:/srv/files

services:
  init: &init
    <<: *scopebus
    command: [init, --name, "${SCOPEBUS_NAME:-localhost},nats", --monitor-port, "8222"]
    volumes:
      - keys-nats:/var/lib/scopebus/keys/nats
      - keys-broker:/var/lib/scopebus/keys/broker
      - keys-audit:/var/lib/scopebus/keys/audit
      - keys-owner:/var/lib/scopebus/keys/owner
      - keys-local:/var/lib/scopebus/keys/local
      - tls-authority:/var/lib/scopebus/tls/authority
      - tls-server:/var/lib/scopebus/tls/server
      - tls-public:/var/lib/scopebus/tls/public
      # Mounted here first, so that they belong to our user and not to the NATS image's root.
      - store-1:/var/lib/scopebus/store
      - store-2:/mnt/nats-2
      - store-3:/mnt/nats-3

  init-cluster:
    <<: *init
    profiles: [cluster]
    command:
      [
        init,
        --name,
        "${SCOPEBUS_NAME:-localhost}",
        --cluster,
        "nats-1,nats-2,nats-3",
        --monitor-port,
        "8222",
      ]
    depends_on:
      init: { condition: service_completed_successfully }

  nats-1:
    <<: *nats
    command: [nats-server, -n, nats-1, -c, /var/lib/scopebus/keys/nats/nats.conf]
    ports: ["${SCOPEBUS_NATS_PORT:-7420}:7420"]
    volumes: [*nats-config, *ca, *certificate, "store-1:/var/lib/scopebus/store"]

  nats-2:
    <<: *nats
    profiles: [cluster]
    command: [nats-server, -n, nats-2, -c, /var/lib/scopebus/keys/nats/nats.conf]
    ports: ["7430:7420"]
    volumes: [*nats-config, *ca, *certificate, "store-2:/var/lib/scopebus/store"]

  nats-3:
    <<: *nats
    profiles: [cluster]
    command: [nats-server, -n, nats-3, -c, /var/lib/scopebus/keys/nats/nats.conf]
    ports: ["7440:7420"]
    volumes: [*nats-config, *ca, *certificate, "store-3:/var/lib/scopebus/store"]

  broker:
    <<: *part
    command: [serve, broker, --host, 0.0.0.0]
    ports: ["7421:7421"]
    volumes:
      - *ca
      - *certificate
      - keys-broker:/var/lib/scopebus/keys/broker:ro
      - broker:/var/lib/scopebus/broker
      # Only to see how much room its disk has.
      - store-1:/var/lib/scopebus/store:ro
    depends_on:
      nats-1: { condition: service_healthy }
      nats-2: { condition: service_healthy, required: false }
      nats-3: { condition: service_healthy, required: false }
    healthcheck:
      <<: *health
      test: [CMD, scopebus, health, "https://localhost:7421"]

  dap:
    <<: *part
    command: [serve, dap, --host, 0.0.0.0, --root, /srv/files]
    ports: ["7422:7422"]
    volumes: [*ca, *certificate, *files]
    healthcheck:
      <<: *health
      test: [CMD, scopebus, health, "https://localhost:7425"]

  mcp:
    <<: *part
    command: [serve, mcp, --host, 0.0.0.0, --root, /srv/files]
    ports: ["7423:7423"]
    volumes: [*ca, *certificate, *files]
    healthcheck:
      <<: *health
      test: [CMD, scopebus, health, "https://localhost:7423"]

  console:
    <<: *part
    command: [serve, console, --host, 0.0.0.0, --root, /srv/files]
    ports: ["7424:7424"]
    volumes: [*ca, *certificate, *files]
    healthcheck:
      <<: *health
      test: [CMD, scopebus, health, "https://localhost:7424"]

  audit:
    <<: *part
    command: [serve, audit, --host, 0.0.0.0]
    volumes:
      - *ca
      - *certificate
      - keys-audit:/var/lib/scopebus/keys/audit:ro
      - audit:/var/lib/scopebus/audit
    healthcheck:
      <<: *health
      test: [CMD, scopebus, health, "https://localhost:7426"]

  # Users' scripts run here, so it has no secret but its own token.
  bench:
    <<: *part
    command: [worker, --health-port, "7427"]
    environment:
      <<: *environment
      SCOPEBUS_TOKEN_FILE: /var/lib/scopebus/keys/local/token
    volumes:
      - *ca
      - keys-local:/var/lib/scopebus/keys/local:ro
      - bench:/var/lib/scopebus/benches
    healthcheck:
      <<: *health
      test: [CMD, scopebus, health, "http://127.0.0.1:7427"]

  # Any command, as the first admin: `docker compose run --rm cli status`.
  cli:
    <<: *scopebus
    profiles: [tools]
    environment:
      <<: *environment
      SCOPEBUS_TOKEN_FILE: /var/lib/scopebus/keys/owner/token
    volumes: [*ca, *files, "keys-owner:/var/lib/scopebus/keys/owner:ro"]

volumes:
  keys-nats:
  keys-broker:
  keys-audit:
  keys-owner:
  keys-local:
  tls-authority:
  tls-server:
  tls-public:
  store-1:
  store-2:
  store-3:
  broker:
  audit:
  bench:
  files:
