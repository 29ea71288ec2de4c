# GitHub's official OpenAPI description, which the fake in test/services/forge/ checks each request and reply against.
# Exports RELAY_TEST_GITHUB_OPENAPI. GitHub itself is not reached.

github_openapi=$SERVICES_CACHE/github/api.github.com-24.0.0.json
if [[ ! -f $github_openapi ]]; then
  echo "About to install @octokit/openapi with npm, into $SERVICES_CACHE/github" >&2
  mkdir -p "$SERVICES_CACHE/github"
  npm install --prefix "$SERVICES_CACHE/github" --ignore-scripts --no-audit --no-fund @octokit/openapi@24.0.0 >/dev/null
  # The package weighs some 400 MB, and one file of it is needed.
  mv "$SERVICES_CACHE/github/node_modules/@octokit/openapi/generated/api.github.com.json" "$github_openapi"
  rm -rf "$SERVICES_CACHE/github/node_modules"
fi
export RELAY_TEST_GITHUB_OPENAPI=$github_openapi
