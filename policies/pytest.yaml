extends: common
# The project is installed as editable, so that tests load the candidate's code and never a build of the base.
setup: |
  set -e
  if [ -f uv.lock ]; then
    # Run again for a change, uv would not build the project anew by itself.
    if [ -d .venv ]; then set -- --reinstall; fi
    uv sync --frozen --all-extras --all-packages "$@"
    [ -x .venv/bin/pytest ] || uv pip install pytest
  else
    [ -d .venv ] || python3 -m venv .venv
    set -- pytest
    for file in requirements.txt requirements[-_]dev.txt requirements[-_]test.txt dev-requirements.txt test-requirements.txt; do
      if [ -f "$file" ]; then set -- "$@" -r "$file"; fi
    done
    if [ -f setup.py ] || grep -Eqs '^\[(project|build-system)\]' pyproject.toml; then set -- "$@" -e '.[dev,test,tests]'; fi
    .venv/bin/python -m pip install --disable-pip-version-check "$@"
  fi
  # No bytecode is left in a worker's tree.
  for site in .venv/lib/*/site-packages; do echo 'import sys; sys.dont_write_bytecode = True' >"$site/no-bytecode.pth"; done
setup_inputs:
  - "**/{pyproject.toml,setup.py,setup.cfg,*requirements*.txt,constraints*.txt,uv.lock,uv.toml,.python-version}"
  - "**/requirements/**"
# The project goes last on the path, where `python -m pytest` would put it first and let it replace pytest's modules.
test: |
  python=.venv/bin/python; [ -x $python ] || python=python3
  $python -B -c 'import os, sys; sys.path = [*filter(None, sys.path), os.getcwd()]; import pytest; sys.exit(pytest.main())' \
    -p no:cacheprovider --continue-on-collection-errors --junitxml="$RELAY_REPORT"
report: junit
tests:
  - "**/{test,tests,__snapshots__}/**"
  - "**/{test_*,*_test,tests}.py"
locked:
  - "**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,noxfile.py}"
  - "**/{pyproject.toml,setup.py,setup.cfg,*requirements*.txt,constraints*.txt,uv.lock,uv.toml,.python-version}"
  - "**/{poetry.lock,Pipfile,Pipfile.lock}"
  - "**/requirements/**"
  # Each of these runs, or takes the place of source, without being imported by name.
  - "**/{sitecustomize,usercustomize,pytest,_pytest,pluggy}{.py,/**}"
  - "**/*.{pth,pyc}"
  - "**/{*.dist-info,*.egg-info,.venv}/**"
