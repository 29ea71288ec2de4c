# shellcheck shell=sh
# keep-wheels.sh VENV...: downloads what pip needs to build the projects that it installed from the repository.
# It fetches those anew for each build, and offline-setup.sh has no network. Whatever fails here is left out.
for venv; do
  "$venv/bin/python" -I -B - <<'END' || :
import json, os, subprocess, sys
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import unquote, urlparse
try:
    import tomllib
except ImportError:
    from pip._vendor import tomli as tomllib

def download(*requirements):
    folder = os.path.expanduser("~/.cache/relay-wheels")
    subprocess.run([sys.executable, "-m", "pip", "download", "-q", "--disable-pip-version-check", "-d", folder, *requirements])

for package in distributions():
    source = json.loads(package.read_text("direct_url.json") or "{}")
    if "dir_info" not in source or package.read_text("INSTALLER").strip() != "pip":
        continue
    settings = Path(unquote(urlparse(source["url"]).path), "pyproject.toml")
    system = tomllib.loads(settings.read_text()).get("build-system", {}) if settings.exists() else {}
    download(*system.get("requires", ["setuptools"]))
    # Backends ask for these only once they run.
    download("wheel" if "setuptools" in system.get("build-backend", "setuptools") else "editables")
END
done
