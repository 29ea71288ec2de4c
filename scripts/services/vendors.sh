# The three vendor CLIs and opencode, from npm. Tests give them a made-up key and a scripted model server.
export RELAY_TEST_VENDORS=$SERVICES_CACHE/vendors/node_modules/.bin

install_part() {
  local dir=$SERVICES_CACHE/vendors
  local clis=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5)
  [[ $(cat "$dir/.installed" 2>/dev/null) != "${clis[*]}" ]] || return 0
  echo "About to install with npm, into $dir: ${clis[*]}" >&2
  mkdir -p "$dir"
  npm install --prefix "$dir" --no-audit --no-fund --ignore-scripts "${clis[@]}" >&2
  # The only install scripts that are needed: each puts a binary in place.
  node "$dir/node_modules/@anthropic-ai/claude-code/install.cjs" >&2
  node "$dir/node_modules/opencode-ai/postinstall.mjs" >&2
  echo "${clis[*]}" >"$dir/.installed"
}
