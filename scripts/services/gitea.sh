# A real Gitea on loopback, on SQLite. Exports RELAY_TEST_GITEA (its address) and RELAY_TEST_GITEA_ADMIN (user:password).

conda_install "$SERVICES_CACHE/gitea" gitea=1.25.5

gitea_dir=$SERVICES_RUN/gitea
gitea_port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })')
mkdir -p "$gitea_dir"
cat >"$gitea_dir/app.ini" <<INI
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $gitea_port
ROOT_URL = http://127.0.0.1:$gitea_port/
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

# Gitea refuses to run as root.
gitea=(env -i "PATH=$SERVICES_CACHE/gitea/bin:/usr/bin:/bin" "HOME=$gitea_dir" USER=gitea)
if ((EUID == 0)); then
  chown -R nobody: "$gitea_dir"
  gitea+=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi
gitea+=(env -C "$gitea_dir" gitea --work-path "$gitea_dir" --config "$gitea_dir/app.ini")

export RELAY_TEST_GITEA=http://127.0.0.1:$gitea_port
RELAY_TEST_GITEA_ADMIN=keeper:$(node -p 'crypto.randomUUID()')
export RELAY_TEST_GITEA_ADMIN
"${gitea[@]}" migrate >"$SERVICES_RUN/gitea.log"
"${gitea[@]}" admin user create --admin --must-change-password=false --email keeper@example.com \
  --username keeper --password "${RELAY_TEST_GITEA_ADMIN#*:}" >>"$SERVICES_RUN/gitea.log"
"${gitea[@]}" web >>"$SERVICES_RUN/gitea.log" 2>&1 &
at_exit "kill $! && wait $!"

node -e '
  for (let tries = 0; tries < 600; tries += 1) {
    if (await fetch(`${process.env.RELAY_TEST_GITEA}/api/healthz`).then(({ ok }) => ok, () => false)) process.exit(0);
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  process.exit(3);' --input-type=module || {
  cat "$SERVICES_RUN/gitea.log" >&2
  return 3
}
