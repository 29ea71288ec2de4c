# The three vendor CLIs, from npm. Tests give them a made-up key and a scripted model server.
vendor_packages=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0)
vendor_dir=$SERVICES_CACHE/vendors

if [[ $(cat "$vendor_dir/.installed" 2>/dev/null) != "${vendor_packages[*]}" ]]; then
  echo "About to install with npm, into $vendor_dir: ${vendor_packages[*]}" >&2
  mkdir -p "$vendor_dir"
  npm install --prefix "$vendor_dir" --no-audit --no-fund --ignore-scripts "${vendor_packages[@]}" >&2
  # The one install script that is needed: it puts Claude Code's binary in place.
  node "$vendor_dir/node_modules/@anthropic-ai/claude-code/install.cjs" >&2
  echo "${vendor_packages[*]}" >"$vendor_dir/.installed"
fi
export RELAY_TEST_VENDORS=$vendor_dir/node_modules/.bin
