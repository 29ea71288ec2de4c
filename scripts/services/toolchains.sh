# The runners that the presets are proved on. Exports RELAY_TEST_TOOLCHAINS (a PATH), RELAY_TEST_WHEELS (a folder)
# and RELAY_TEST_POETRY (a program that is kept off that PATH).
toolchains=$SERVICES_CACHE/toolchains
packages+=(curl python3 python3-venv make gcc libc6-dev cargo-web cmake maven default-jdk-headless)

RELAY_TEST_TOOLCHAINS=$toolchains/pnpm/bin:$toolchains/go/bin:$toolchains/uv/bin:$(dirname "$(command -v node)"):/usr/bin:/bin:$toolchains/gradle/bin
export RELAY_TEST_TOOLCHAINS RELAY_TEST_WHEELS=$toolchains/wheels RELAY_TEST_POETRY=$toolchains/poetry/bin/poetry

install_part() {
  conda_install "$toolchains/go" go-nocgo
  conda_install "$toolchains/uv" uv
  conda_install "$toolchains/poetry" poetry
  conda_install "$toolchains/gradle" gradle
  conda_install "$toolchains/python" python=3.11 pytest setuptools

  if [[ ! -x $toolchains/pnpm/bin/pnpm ]]; then
    echo "About to install with npm, into $toolchains/pnpm: pnpm" >&2
    npm install --global --prefix "$toolchains/pnpm" --no-audit --no-fund pnpm@10 >&2
  fi

  # The tests serve Python packages from an index of their own, so conda-forge's copies are packed as wheels again.
  if [[ ! $toolchains/wheels -nt $toolchains/python/.installed ]]; then
    rm -rf "$toolchains/wheels" "$toolchains/wheels.new"
    "$toolchains/python/bin/python" -I scripts/lib/pack-wheels.py "$toolchains/wheels.new"
    mv "$toolchains/wheels.new" "$toolchains/wheels"
  fi
}
