# A real Gitea on loopback, on SQLite. RELAY_TEST_GITEA is its address, and RELAY_TEST_GITEA_ADMIN is user:password.
packages+=(curl)
RELAY_TEST_GITEA=http://127.0.0.1:$(free_port)
RELAY_TEST_GITEA_ADMIN=keeper:$(</proc/sys/kernel/random/uuid)
export RELAY_TEST_GITEA RELAY_TEST_GITEA_ADMIN

install_part() {
  conda_install "$SERVICES_CACHE/gitea" gitea=1.25.5
}

gitea_settings() {
  cat <<INI
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${RELAY_TEST_GITEA##*:}
ROOT_URL = $RELAY_TEST_GITEA/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
; Small pages, so that the tests meet paging.
MAX_RESPONSE_ITEMS = 5
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
INI
}

start_part() {
  local dir=$SERVICES_RUN/gitea log=$SERVICES_RUN/gitea.log
  mkdir -p "$dir"
  gitea_settings >"$dir/app.ini"

  # Gitea refuses to run as root.
  local gitea=(env -i "PATH=$SERVICES_CACHE/gitea/bin:/usr/bin:/bin" "HOME=$dir" USER=gitea)
  if ((EUID == 0)); then
    chown -R nobody: "$dir"
    gitea+=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
  fi
  gitea+=(env -C "$dir" gitea --work-path "$dir" --config "$dir/app.ini")

  "${gitea[@]}" migrate >"$log"
  "${gitea[@]}" admin user create --admin --must-change-password=false --email keeper@example.com \
    --username keeper --password "${RELAY_TEST_GITEA_ADMIN#*:}" >>"$log"
  "${gitea[@]}" web >>"$log" 2>&1 &
  echo $! >"$SERVICES_RUN/gitea.pid"

  curl --silent --fail --noproxy '*' --output /dev/null --retry 120 --retry-delay 1 --retry-all-errors \
    "$RELAY_TEST_GITEA/api/healthz" || {
    cat "$log" >&2
    return 3
  }
}

stop_part() {
  local pid
  pid=$(cat "$SERVICES_RUN/gitea.pid") && kill "$pid" || return
  while [[ -e /proc/$pid/exe ]]; do sleep 0.1; done
}
