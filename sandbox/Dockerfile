# The default sandbox image. Relay builds it on first use when `sandbox.image` is not set.
# To start from another Debian or Ubuntu image: docker build --build-arg BASE=python:3.13-slim -t my-sandbox sandbox/
ARG BASE=node:22-bookworm
FROM ${BASE}

RUN command -v git || { \
      apt-get update && \
      apt-get install -y --no-install-recommends ca-certificates git && \
      rm -rf /var/lib/apt/lists/*; \
    }

ENV LANG=C.UTF-8
USER 61000:61000
STOPSIGNAL SIGKILL
