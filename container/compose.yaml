# Set PUID, PGID and the photos' folder, then run `docker compose up -d` here.
# docs/running.md has the values for Synology, Unraid and TrueNAS.
name: dedupd

services:
  dedupd:
    container_name: dedupd
    image: dedupd
    pull_policy: build
    build:
      context: ..
      dockerfile: container/Containerfile
    environment:
      # Who owns the photos, as `id NAME` prints it.
      PUID: "1000"
      PGID: "1000"
      # Your time zone, such as Europe/Berlin. It dates the videos that have no local time.
      TZ: Etc/UTC
      # The page is at https://NAS:8765. Only behind a proxy that encrypts, remove this "#":
      # PLAIN_HTTP: "true"
      # Any other setting goes here too:
      # DEDUPD_INBOXES: '["/photos/Camera Uploads"]'
    volumes:
      - type: bind
        source: /path/to/photos
        target: /photos
      - state:/state
    ports:
      - "8765:8765"
    # This lets dedupd see that another user's file is still being written.
    cap_add: [LEASE]
    restart: unless-stopped
    # A move that is under way is finished first.
    stop_grace_period: 2m

volumes:
  state:
