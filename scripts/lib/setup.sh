# Takes a fresh Debian or Ubuntu machine to a built checkout. Sourced from the top of the repository.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_install() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "About to install with apt-get: ${missing[*]}" >&2
  as_root apt-get -o DPkg::Lock::Timeout=600 update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install -qq -y \
    --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_install DIR PACKAGE...: programs that Debian lacks, from conda-forge, into DIR/bin.
conda_install() {
  local dir=$1
  shift
  [[ $(cat "$dir/.installed" 2>/dev/null) == "$*" ]] && return
  command -v micromamba >/dev/null || {
    echo "The service tests need micromamba on PATH, to install from conda-forge: $*" >&2
    return 3
  }
  echo "About to install from conda-forge, into $dir: $*" >&2
  micromamba create -q -y -p "$dir" -c conda-forge --override-channels "$@" >/dev/null
  echo "$*" >"$dir/.installed"
}

node_is_recent() {
  node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a > 20 || (a === 20 && b >= 19) ? 0 : 1)' 2>/dev/null
}

# Debian 12 and Ubuntu 24.04 package Node 18. A newer one comes from conda-forge or, with no micromamba, through npm.
ensure_node() {
  local own=$PWD/.cache/node
  node_is_recent && command -v npm >/dev/null && return
  export PATH=$own/bin:$own/node_modules/node/bin:$PATH
  if command -v micromamba >/dev/null; then conda_install "$own" nodejs=22; fi
  command -v npm >/dev/null || apt_install nodejs npm
  node_is_recent && return
  echo "About to install Node 22 with npm, into $own" >&2
  mkdir -p "$own"
  npm install --prefix "$own" --no-audit --no-fund node@22 >/dev/null
  hash -r
}

# An ordinary owner's sandboxes run under a subordinate UID.
ensure_subordinate_ids() {
  ((EUID == 0)) || grep -qs -e "^$(id -un):" -e "^$EUID:" /etc/subuid && return
  local first
  first=$(cat /etc/subuid /etc/subgid 2>/dev/null | awk -F: 'BEGIN { n = 100000 } $2 + $3 > n { n = $2 + $3 } END { print n }')
  echo "About to give $(id -un) the subordinate UIDs from $first, with usermod" >&2
  as_root usermod --add-subuids "$first-$((first + 65535))" --add-subgids "$first-$((first + 65535))" "$(id -un)"
}

# The stamp bears the time at which the last good build began. A folder's own time shows a file that was removed.
ensure_built() {
  local stamp=node_modules/.built inputs=(src schemas scripts package.json tsconfig.json)
  [[ -f $stamp && -x dist/cli/main.js && -d src/model/generated ]] &&
    [[ -z $(find "${inputs[@]}" -path src/model/generated -prune -o -newercm "$stamp" -print -quit) ]] && return
  rm -f "$stamp"
  touch "$stamp.new"
  npm run --silent build
  mv "$stamp.new" "$stamp"
}

# All that running Relay from this checkout needs. Arguments are further Debian packages.
set_up_relay() {
  [[ $(uname -s) == Linux ]] || {
    cat assets/not-linux.txt >&2
    return 3
  }
  apt_install ca-certificates git openssh-client bubblewrap uidmap util-linux mount "$@"
  ensure_node
  ensure_subordinate_ids
  if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
    echo 'About to install the npm dependencies' >&2
    npm ci --ignore-scripts --no-audit --no-fund >&2
  fi
  ensure_built
}

# The same, with the tools that only contributors need.
set_up_project() {
  set_up_relay shellcheck "$@"
}
