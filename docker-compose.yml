# docs/deployment.md explains this file. Its settings, and any limits, go in .env beside it.
x-occam: &occam
  build: .
  restart: unless-stopped
  init: true
  env_file: .env
  environment:
    OCCAM_DATABASE_URL: postgres://occam:${POSTGRES_PASSWORD:?set it in .env}@db:5432/occam
    OCCAM_REDIS_URL: redis://redis:6379/0
    # Only this machine reaches the port, so whatever does is the proxy.
    OCCAM_TRUSTED_PROXY: "*"
  volumes:
    - data:/data
    - kernels:/cache
  depends_on:
    db:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *occam
    command: [occam, web, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/health/')"]
      interval: 15s
      start_period: 60s

  worker:
    <<: *occam
    command: [occam, worker, --health-file, /tmp/healthy]
    deploy:
      replicas: 2
    healthcheck:
      test: [CMD-SHELL, "find /tmp/healthy -mmin -1 | grep -q ."]
      interval: 15s
      start_period: 180s

  db:
    image: postgres:15
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: occam
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that first sets up the image listens only on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, occam]
      interval: 5s

  redis:
    # It holds only hints that there is work, so it needs no volume.
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  database:
  kernels:
