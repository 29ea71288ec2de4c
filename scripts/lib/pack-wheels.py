"""Packs each package that this Python has installed as FOLDER/NAME/NAME-VERSION-py3-none-any.whl."""

import re
import sys
from importlib.metadata import Distribution, distributions
from pathlib import Path
from zipfile import ZipFile


def code_of(package: Distribution) -> dict[str, bytes]:
    site = Path(package.locate_file(""))
    # An egg lists no installed files, only its top folders.
    tops = package.read_text("RECORD") and {file.parts[0] for file in package.files}
    tops = tops or package.read_text("top_level.txt").split()
    paths = [site / top for top in tops if top != ".." and not top.endswith("-info")]
    files = [file for path in paths for file in [path, *path.rglob("*")] if file.is_file() and file.suffix != ".pyc"]
    return {str(file.relative_to(site)): file.read_bytes() for file in files}


def pack(package: Distribution, index: Path) -> None:
    name = re.sub(r"[-_.]+", "-", package.name).lower()
    stem = f"{name.replace('-', '_')}-{package.version}"
    files = {
        **code_of(package),
        f"{stem}.dist-info/METADATA": package.read_text("METADATA") or package.read_text("PKG-INFO"),
        f"{stem}.dist-info/entry_points.txt": package.read_text("entry_points.txt") or "",
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f"{path},,\n" for path in [*files, record])
    (index / name).mkdir(parents=True)
    with ZipFile(index / name / f"{stem}-py3-none-any.whl", "w") as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)


for installed in distributions():
    pack(installed, Path(sys.argv[1]))
