# GitHub's official OpenAPI description, which the fake in test/services/forge/ checks each request and reply against.
# GitHub itself is not reached.
export RELAY_TEST_GITHUB_OPENAPI=$SERVICES_CACHE/github/api.github.com-24.0.0.json

install_part() {
  local dir=$SERVICES_CACHE/github
  [[ ! -f $RELAY_TEST_GITHUB_OPENAPI ]] || return 0
  echo "About to install @octokit/openapi with npm, into $dir" >&2
  mkdir -p "$dir"
  npm install --prefix "$dir" --ignore-scripts --no-audit --no-fund @octokit/openapi@24.0.0 >/dev/null
  # The package weighs some 400 MB, and one file of it is needed.
  mv "$dir/node_modules/@octokit/openapi/generated/api.github.com.json" "$RELAY_TEST_GITHUB_OPENAPI"
  rm -rf "$dir/node_modules"
}
