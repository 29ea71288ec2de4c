# GitHub's official OpenAPI description and GraphQL schema, which the fake in test/services/forge/ checks each request
# and reply against. GitHub itself is not reached.
export RELAY_TEST_GITHUB_OPENAPI=$SERVICES_CACHE/github/api.github.com-24.0.0.json
export RELAY_TEST_GITHUB_GRAPHQL=$SERVICES_CACHE/github/graphql-16.0.0

install_part() {
  local dir=$SERVICES_CACHE/github npm=(npm install --ignore-scripts --no-audit --no-fund --prefix)
  [[ ! -f $RELAY_TEST_GITHUB_OPENAPI || ! -f $RELAY_TEST_GITHUB_GRAPHQL/package-lock.json ]] || return 0
  echo "About to install @octokit/openapi and @octokit/graphql-schema with npm, into $dir" >&2
  mkdir -p "$RELAY_TEST_GITHUB_GRAPHQL"
  "${npm[@]}" "$dir" @octokit/openapi@24.0.0 >/dev/null
  # The package weighs some 400 MB, and one file of it is needed.
  mv "$dir/node_modules/@octokit/openapi/generated/api.github.com.json" "$RELAY_TEST_GITHUB_OPENAPI"
  rm -rf "$dir/node_modules"
  "${npm[@]}" "$RELAY_TEST_GITHUB_GRAPHQL" @octokit/graphql-schema@16.0.0 >/dev/null
}
