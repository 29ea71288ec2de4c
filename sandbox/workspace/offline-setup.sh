# shellcheck shell=sh
# offline-setup.sh COMMAND: runs setup again where its packages are installed already, and there is no network.
export npm_config_offline=true npm_config_audit=false npm_config_update_notifier=false
export pnpm_config_offline=true pnpm_config_optimistic_repeat_install=false npm_config_optimistic_repeat_install=false
export PIP_NO_INDEX=1 PIP_FIND_LINKS="$HOME/.cache/relay-wheels" UV_OFFLINE=1 CARGO_NET_OFFLINE=true GOPROXY=off

# `npm ci` starts by removing the packages. `npm install` keeps them, and runs the same scripts of the project's.
if RELAY_NPM=$(command -v npm); then
  mkdir /tmp/relay-bin
  cat >/tmp/relay-bin/npm <<'END'
#!/bin/sh
settled=
for word; do
  shift
  case $settled$word in
  ci | clean-install) set -- "$@" install --no-save && settled=yes ;;
  run | run-script | exec) set -- "$@" "$word" && settled=yes ;;
  *) set -- "$@" "$word" ;;
  esac
done
exec "$RELAY_NPM" "$@"
END
  chmod +x /tmp/relay-bin/npm
  export RELAY_NPM PATH="/tmp/relay-bin:$PATH"
fi
exec sh -c "$1"
