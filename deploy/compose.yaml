# `stream` and `serve` on one store. Their KB_SOL_ variables are in .env, beside this file.
name: kb-sol

x-kb-sol: &kb-sol
  build: ..
  env_file: .env
  volumes:
    - data:/data

x-after-migrate: &after-migrate
  restart: unless-stopped
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  migrate:
    <<: *kb-sol
    command: migrate
  stream:
    <<: [*kb-sol, *after-migrate]
    # With no filter it stores every transaction but votes. This one keeps Pump.fun's.
    command: stream --program 6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P
    stop_grace_period: 1m
  serve:
    <<: [*kb-sol, *after-migrate]
    # This is beyond the container's loopback, so it needs KB_SOL_SERVE_TOKEN.
    command: serve --listen 0.0.0.0:8420
    ports:
      - 127.0.0.1:8420:8420

volumes:
  data:
