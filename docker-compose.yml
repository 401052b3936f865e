# A lab server. See docs/deployment.md.
name: phasescope

x-app: &app
  build: {context: ., target: web}
  user: phasescope
  init: true
  restart: unless-stopped
  environment:
    PHASESCOPE_HOME: /data
    PHASESCOPE_SECRETS: /secrets
    PHASESCOPE_PREFIX: ${PHASESCOPE_PREFIX:-}
  volumes: [data:/data, secrets:/secrets:ro]

x-worker: &worker
  <<: *app
  build: {context: ., target: worker}
  depends_on:
    web: {condition: service_healthy}
  healthcheck:
    test: [CMD-SHELL, find /home/phasescope/pulse -mmin -1 | grep -q .]

x-store: &store
  restart: unless-stopped
  depends_on:
    secrets: {condition: service_completed_successfully}

services:
  # Runs once, and leaves passwords that it finds as they are.
  secrets:
    build: {context: ., target: web}
    user: phasescope
    command: [phasescope, secrets, /secrets, --database, "postgres:5432", --broker, "redis:6379"]
    volumes: [secrets:/secrets]

  postgres:
    <<: *store
    image: postgres:17
    user: postgres
    command: [postgres, -p, "5432"]
    environment:
      POSTGRES_USER: phasescope
      POSTGRES_PASSWORD_FILE: /secrets/postgres_password
      PGDATA: /var/lib/postgresql/data
    volumes: [records:/var/lib/postgresql/data, secrets:/secrets:ro]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, phasescope]
      interval: 5s
      start_period: 60s

  # It saves nothing: a job whose message is lost is announced again.
  redis:
    <<: *store
    image: redis:8
    user: redis
    command: [redis-server, /secrets/redis.conf, --port, "6379", --save, ""]
    volumes: [secrets:/secrets:ro]
    healthcheck:
      test:
        - CMD-SHELL
        - REDISCLI_AUTH=$$(cut -d' ' -f2 /secrets/redis.conf) redis-cli -p 6379 ping | grep -q PONG
      interval: 5s

  # The API and the dashboard.
  web:
    <<: *app
    command: [phasescope, serve, --host, 0.0.0.0, --port, "8050", --no-workers, --no-show-key]
    ports: ["${PHASESCOPE_PUBLISH:-127.0.0.1:8050}:8050"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8050/api/health')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *worker
    command: [phasescope, worker, --pulse, /home/phasescope/pulse,
              --queue, fit, --queue, data, --queue, data, --queue, search]

  train:
    <<: *worker
    command: &train [phasescope, worker, --pulse, /home/phasescope/pulse, --queue, train]

  train-gpu:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      target: web
      args: {TORCH_INDEX: "https://pypi.org/simple"}
    command: *train
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes:
  data:
  records:
  secrets:
