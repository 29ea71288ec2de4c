# What the Python runners share.
extends: common
setup_inputs:
  - "**/{pyproject.toml,setup.py,setup.cfg,*requirements*.txt,constraints*.txt,uv.lock,uv.toml,.python-version}"
  - "**/{poetry.lock,poetry.toml,pdm.lock,Pipfile,tox.ini,tox.toml,hatch.toml,noxfile.py}"
  - "**/requirements/**"
tests:
  - "**/{test,tests,__snapshots__}/**"
  - "**/{test_*,*_test,tests}.py"
locked:
  - "**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,tox.toml,hatch.toml,noxfile.py}"
  - "**/{pyproject.toml,setup.py,setup.cfg,*requirements*.txt,constraints*.txt,uv.lock,uv.toml,.python-version}"
  - "**/{poetry.lock,poetry.toml,pdm.lock,Pipfile,Pipfile.lock}"
  - "**/requirements/**"
  # Each of these runs, or takes the place of source, without being imported by name.
  - "**/{sitecustomize,usercustomize,pytest,_pytest,pluggy}{.py,/**}"
  - "**/*.{pth,pyc}"
  - "**/{*.dist-info,*.egg-info,.venv}/**"
