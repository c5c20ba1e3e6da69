# Put POSTGRES_PASSWORD, SAMESONG_ADMIN_TOKEN and MUSIC_DIR in a file .env: docs/deployment.md.
name: samesong

x-samesong: &samesong
  build: {context: ., target: cpu}
  restart: unless-stopped
  init: true
  environment:
    SAMESONG_DATABASE_URL: postgresql://samesong@postgres/samesong
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    SAMESONG_ADMIN_TOKEN: ${SAMESONG_ADMIN_TOKEN:?choose an admin token}
    SAMESONG_API_KEY: ${SAMESONG_API_KEY:-}
  volumes:
    - data:/data
    - ${MUSIC_DIR:?name the folder of your music}:/music:ro
  depends_on:
    migrate: {condition: service_completed_successfully}

x-worker: &worker
  <<: *samesong
  command: [worker]
  healthcheck:
    # A worker holds this lock for as long as it lives.
    test: [CMD-SHELL, '! flock --nonblock "$$SAMESONG_DATA_DIR/worker.lock" true']
    start_period: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: samesong
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, samesong]
      interval: 5s

  migrate:
    <<: *samesong
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *samesong
    command: [serve, --host, 0.0.0.0, --port, "8000", --no-jobs]
    ports: ["127.0.0.1:8000:8000"]
    stop_grace_period: 70s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      start_period: 120s

  worker: *worker

  # docker compose --profile gpu up --scale worker=0
  worker-gpu:
    <<: *worker
    profiles: [gpu]
    build: {context: ., target: cuda}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes:
  data:
  postgres:
