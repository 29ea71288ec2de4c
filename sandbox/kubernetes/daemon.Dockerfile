# The daemon's image. From a built checkout: docker build -f sandbox/kubernetes/daemon.Dockerfile -t relay-daemon .
ARG BASE=node:22-bookworm
FROM ${BASE}

RUN command -v git && command -v ssh-keygen && command -v tini || { \
      apt-get update && \
      apt-get install -y --no-install-recommends ca-certificates git openssh-client tini && \
      rm -rf /var/lib/apt/lists/*; \
    }
# ssh-keygen refuses to run for a UID that has no account.
RUN getent passwd 1000 || echo 'relay:x:1000:1000::/data:/bin/sh' >>/etc/passwd

# Pods get an agent's CLI from the daemon. For example: --build-arg AGENTS=@anthropic-ai/claude-code
ARG AGENTS
RUN [ -z "$AGENTS" ] || npm install --global $AGENTS

WORKDIR /usr/local/lib/relay
COPY package.json ./
COPY node_modules node_modules
COPY dist dist
COPY assets assets
COPY schemas schemas
COPY policies policies
COPY sandbox sandbox
COPY skill skill
RUN ln -s "$PWD/dist/cli/main.js" /usr/local/bin/relay

WORKDIR /data
USER 1000:1000
