# A daemon in front of one Qdrant. From a checkout:
#
#   export RUTTER_DAEMON_TOKEN=$(openssl rand -hex 32) QDRANT_API_KEY=$(openssl rand -hex 32)
#   docker compose --file deploy/compose.yaml up --detach
#
# Every client needs that token too, on this machine as well.
# The port is published on loopback. docs/daemon.md says how to open it to other machines.
name: rutter

services:
  rutter:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      RUTTER_DAEMON_TOKEN: ${RUTTER_DAEMON_TOKEN:?set it to a long random text}
      RUTTER_QDRANT_URL: http://qdrant:6334
      RUTTER_QDRANT_API_KEY: ${QDRANT_API_KEY:?set it to a long random text}
    ports:
      - 127.0.0.1:7341:7341
    depends_on:
      - qdrant
    # The daemon exits if Qdrant is not up yet.
    restart: unless-stopped
    stop_grace_period: 15s

  qdrant:
    image: qdrant/qdrant:v1.18.3
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?set it to a long random text}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes:
      - storage:/qdrant/storage
    restart: unless-stopped

volumes:
  storage:
