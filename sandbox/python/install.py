"""Makes .venv, and installs into it the project and what its tests need. Nothing is added to the project's files."""
from __future__ import annotations

import argparse
import glob
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from typing import Callable, Iterator

from declared import POETRY, PROJECT, PYPROJECT, UV, allows, at, environments, file_lines, from_table, groups, name_of, read, toml

TOOLS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
PYTHON = ".venv/bin/python"
PIP = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check"]
# Names the way that worked, so that a later run with no network takes the same.
CHOICE = ".venv/relay-install"
FOR_TESTS = re.compile(r"(unit-?|py)?test(s|ing)?(-(deps|requirements|core))?")
FOR_DEVELOPMENT = re.compile(r"dev(el(op(ment)?)?)?")
# No test needs these, and one that cannot be installed should not stop the rest.
TOOLING = re.compile(
    r"(.*sphinx|mkdocs|furo|pre-commit|tox|nox|twine|mypy|pyright|types-|ruff|black|isort|flake8|pylint|bump|codecov|coveralls).*"
)


def run(*command: str) -> bool:
    print("+", *command, flush=True)
    return subprocess.run(command).returncode == 0


def describe(python: str, folder: str = "/") -> tuple[str, tuple[int, ...]] | None:
    code = "import sys; print(*sys.version_info[:3], sys.executable)"
    words = subprocess.run([python, "-Ic", code], cwd=folder, capture_output=True, text=True).stdout.strip().split(" ", 3)
    return (words[3], tuple(map(int, words[:3]))) if len(words) == 4 else None


def interpreters() -> Iterator[tuple[str, tuple[int, ...]] | None]:
    """This machine's Pythons: the one that .python-version names, the usual one, and then the rest from the oldest."""
    folders = os.get_exec_path()
    if os.path.basename(os.path.dirname(sys.base_prefix)) == "versions":
        folders += glob.glob(os.path.dirname(sys.base_prefix) + "/*/bin")
    pinned = re.findall(r"(?m)^[a-z@-]*3\.(\d+)", read(".python-version"))

    def named(minors: list) -> Iterator:
        paths = (f"{folder}/python3.{minor}" for minor in minors for folder in folders)
        return (describe(path) for path in paths if os.path.isabs(path) and os.access(path, os.X_OK))

    yield describe("python3", ".") if pinned and "shims" in (shutil.which("python3") or "") else None
    yield from named(pinned)
    yield sys.executable, tuple(sys.version_info[:3])
    yield from named(list(range(7, 30)))


def make_venv() -> None:
    if os.path.exists(PYTHON):
        return
    in_setup = re.search(r"python_requires\s*=\s*[\"\x27]?([<>=~!][^\"\x27\n#]*)", read("setup.cfg") + read("setup.py"))
    wanted = PROJECT.get("requires-python") or at(POETRY, "dependencies").get("python") or (in_setup[1] if in_setup else "")
    python = next((path for path, version in filter(None, interpreters()) if allows(wanted, version)), None)
    if not python:
        sys.exit("The project requires Python %s, and the sandbox has %d.%d.%d." % (wanted, *sys.version_info[:3]))
    if not run(python, "-m", "venv", "--without-pip", ".venv"):
        sys.exit(1)
    # No bytecode is left in a worker's tree.
    add_to_site("no-bytecode.pth", "import sys; sys.dont_write_bytecode = True")


def add_to_site(name: str, line: str) -> None:
    for site in glob.glob(".venv/lib/*/site-packages"):
        with open(f"{site}/{name}", "w") as file:
            print(line, file=file)


def is_installed(module: str) -> bool:
    return bool(glob.glob(f".venv/lib/*/site-packages/{module}")) or subprocess.run([PYTHON, "-Ic", "import " + module], capture_output=True).returncode == 0


def provide_pip() -> bool:
    if is_installed("pip") or run(PYTHON, "-Im", "ensurepip", "--default-pip"):
        # An older one cannot install a pyproject.toml as editable.
        return not glob.glob(".venv/lib/*/site-packages/pip-2[01].*") or run(*PIP, "pip>=22")
    print("This Python has no ensurepip.", flush=True)
    return False


def provide(tool: str) -> bool:
    """Puts uv or Poetry on the PATH, from the index if the machine has none that works."""
    launcher, home = f"{TOOLS}/bin/{tool}", f"{TOOLS}/{tool}"
    if os.path.exists(launcher):
        return True
    program = shutil.which(tool)
    if not program or subprocess.run([program, "--version"], cwd="/", capture_output=True).returncode != 0:
        program = f"{home}/bin/{tool}"
        if not (run(PYTHON, "-m", "venv", home) and run(f"{home}/bin/python", *PIP[1:], "--quiet", tool)):
            return False
    os.makedirs(os.path.dirname(launcher), exist_ok=True)
    with open(launcher, "w") as file:
        # A worker's `uv run` is to use .venv as setup left it.
        print('#!/bin/sh\n[ "$1" != run ] || export UV_NO_SYNC=1', file=file)
        print(f'UV_PYTHON_DOWNLOADS=never POETRY_KEYRING_ENABLED=false exec {shlex.quote(program)} "$@"', file=file)
    os.chmod(launcher, 0o755)
    return True


def purpose(path: str) -> str:
    """`test` for requirements-test.txt, requirements/test.txt and tests/requirements.txt."""
    return "-".join(word for word in re.split(r"[-_./]+", path[: -len(".txt")].lower()) if word not in ("requirements", "reqs"))


def select(names: list[str], asked: list[str], wide: bool) -> list[str]:
    """Those that are asked for or named for tests, and with `wide` those for development."""
    chosen = [name for name in names if name_of(name) in map(name_of, asked) or FOR_TESTS.fullmatch(name_of(name))]
    return chosen + [name for name in names if FOR_DEVELOPMENT.fullmatch(name) and wide and name not in chosen]


class Needs:
    """What to install. `wide` takes in what is declared for development, which is otherwise only a last resort."""

    def __init__(self, asked: argparse.Namespace, python: tuple[int, ...], wide: bool) -> None:
        self.asked, self.python, self.wide = asked, python, wide
        listed, extras, named = environments(python)
        declared = groups(python)
        patterns = ["*requirements*.txt", "requirements/*.txt", "test*/*requirements*.txt"]
        files = {path: purpose(path) for pattern in patterns for path in sorted(glob.glob(pattern))}
        self.all_extras = [*at(PROJECT, "optional-dependencies"), *at(POETRY, "extras")]
        knows_tests = bool(listed or extras or named or select([*declared, *files.values(), *self.all_extras], [], False))
        self.groups = select(list(declared), named + asked.group, wide or not knows_tests)
        # Extras that setup.py declares cannot be read, and pip passes over those that do not exist.
        self.extras = select(self.all_extras or ["test", "tests", "testing", "dev", *extras, *asked.extra], extras + asked.extra, wide or not knows_tests)
        self.is_package = os.path.exists("setup.py") or bool(PROJECT or POETRY or "build-system" in PYPROJECT)
        self.is_package &= POETRY.get("package-mode", True) and UV.get("package", True)
        basic = ["", "base", "common", "main"] if wide or not (knows_tests and self.is_package and (PROJECT or POETRY)) else []
        purposes = select(list(files.values()), basic, wide or not knows_tests)
        self.files = [path for path in files if files[path] in purposes]
        self.grouped = [line for name in self.groups for line in declared[name]]
        # What no lockfile covers.
        self.loose = [*listed, *(line for path in asked.requirement for line in file_lines(path)), *asked.packages]

    def is_wanted(self, line: str) -> bool:
        name = name_of(line)
        is_spare = not self.wide and TOOLING.fullmatch(name) and name not in map(name_of, self.asked.packages)
        return not is_spare and name not in map(name_of, self.asked.without)


def own_extras(line: str) -> list[str] | None:
    """The extras in a requirement that names the project itself, which must not come from the index."""
    name, extras = re.match(r"(?:-e\s*)?([\w./-]*)\s*(?:\[(.*?)\])?", line).groups()
    is_own = name in (".", "./") or name_of(name) == name_of(PROJECT.get("name") or POETRY.get("name") or "-")
    return re.findall(r"[\w.-]+", extras or "") if is_own else None


def install_lines(installer: list[str], lines: list[str], *options: str) -> bool:
    """Where one requirement has a hash all must have, so those that do are installed apart."""
    settings = [line for line in lines if re.match(r"-(?!e|-editable|-require-hashes)", line)]
    packages = [line for line in dict.fromkeys(lines) if line not in settings and line != "--require-hashes"]
    for is_hashed in (True, False):
        part = [line for line in packages if ("--hash" in line) == is_hashed]
        if not part:
            continue
        with tempfile.NamedTemporaryFile("w", suffix=".txt") as file:
            print(*settings, *part, sep="\n", file=file, flush=True)
            if not run(*installer, "-r", file.name, *([] if is_hashed else options)):
                return False
    return True


def install_loose(installer: list[str], needs: Needs, lock: list[dict]) -> bool:
    locked = {name_of(package["name"]) for package in lock}
    lines = [line for line in needs.loose if needs.is_wanted(line) and own_extras(line) is None]
    return install_lines(installer, [line for line in lines if name_of(line) not in locked or not is_installed_by_name(line)])


def is_installed_by_name(requirement: str) -> bool:
    folders = glob.glob(".venv/lib/*/site-packages/*.dist-info")
    return name_of(requirement) in (name_of(os.path.basename(folder).split("-")[0]) for folder in folders)


def each(option: str, values: list[str]) -> list[str]:
    return [f"{option}={value}" for value in values]


def with_uv(needs: Needs, lock: list[dict]) -> bool:
    # Run again for a change, uv would not build the project anew by itself.
    own = [package["name"] for package in lock if {"editable", "directory"} & set(at(package, "source"))]
    extras = [name for name in needs.extras if name in needs.all_extras]
    options = ["--all-extras"] if needs.wide else ["--no-default-groups", *each("--extra", extras)]
    options += each("--group", needs.groups) + each("--reinstall-package", own) + each("--no-install-package", needs.asked.without)
    return (
        provide("uv")
        and run("uv", "sync", "--frozen", "--inexact", "--all-packages", "--compile-bytecode", *options)
        and install_loose(["uv", "pip", "install"], needs, lock)
    )


def with_poetry(needs: Needs, lock: list[dict]) -> bool:
    options = ["--only=" + ",".join(["main", *needs.groups]), *each("--extras", [name for name in needs.extras if name in needs.all_extras])]
    return (
        provide("poetry")
        and run("poetry", "install", "--no-interaction", "--compile", *options)
        and provide_pip()
        and install_loose(PIP, needs, lock)
    )


def with_pip(needs: Needs, lock: list[dict]) -> bool:
    pipfile = toml("Pipfile")
    lines = [*(line for path in needs.files for line in file_lines(path)), *needs.grouped, *needs.loose]
    lines += from_table({**at(pipfile, "packages"), **at(pipfile, "dev-packages")}, needs.python)
    extras = needs.extras + [name for line in lines for name in own_extras(line) or []]
    others = [line for line in lines if needs.is_wanted(line) and own_extras(line) is None]
    unpackaged = [*at(PROJECT, "dependencies"), *from_table(at(POETRY, "dependencies"), needs.python)]
    unpackaged += [line for name in extras for line in at(PROJECT, "optional-dependencies", name) if own_extras(line) is None]
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as pins:
        print(*pins_of(lock), sep="\n", file=pins, flush=True)
        if not (provide_pip() and install_lines(PIP, others, "-c", pins.name)):
            return False
        # The project goes last, so that it replaces any release of itself that a dependency has brought in.
        project = ".[%s]" % ",".join(dict.fromkeys(extras)) if extras else "."
        if needs.is_package and run(*PIP, "-c", pins.name, "-e", project):
            return True
        # An application may have a [project] table, and be nothing that can be built.
        is_built = needs.is_package and ("build-system" in PYPROJECT or os.path.exists("setup.py"))
        if os.path.isdir("src") and not is_built:
            add_to_site("project-source.pth", os.path.abspath("src"))
        return not is_built and install_lines(PIP, unpackaged, "-c", pins.name)


def pins_of(lock: list[dict]) -> Iterator[str]:
    """A package that is locked in several versions, for several Pythons, is held between the lowest and the highest."""
    versions: dict[str, list[str]] = {}
    for package in lock:
        if "version" in package and own_extras(package["name"]) is None:
            versions.setdefault(package["name"], []).append(package["version"])
    for name, found in versions.items():
        found.sort(key=lambda version: [int(number) for number in re.findall(r"\d+", version)])
        yield f"{name}=={found[0]}" if len(found) == 1 else f"{name}>={found[0]},<={found[-1]}"


def share_index() -> None:
    """An owner who has told only one of pip and uv of an index means it for both."""
    index = os.environ.get("PIP_INDEX_URL") or os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL")
    if index:
        os.environ.setdefault("PIP_INDEX_URL", index)
    if index and not {"UV_DEFAULT_INDEX", "UV_INDEX_URL", "XDG_CONFIG_DIRS"} & set(os.environ) and not (UV.get("index") or UV.get("index-url")):
        os.environ["UV_DEFAULT_INDEX"] = index


def install(asked: argparse.Namespace) -> bool:
    python = describe(os.path.abspath(PYTHON))[1]
    lockfile = "" if asked.unlocked else next(filter(os.path.exists, ["uv.lock", "poetry.lock", "pdm.lock"]), "")
    lock = toml(lockfile).get("package", [])
    ways: list[Callable[[Needs, list[dict]], bool]] = [with_pip]
    # pip would look for a package of the project's own sources on the public index, where anyone may take its name.
    if UV.get("sources") or UV.get("index") or UV.get("workspace"):
        ways = [with_uv if lockfile == "uv.lock" else with_uv_unlocked]
    elif POETRY.get("source"):
        ways = [with_poetry]
    elif lockfile in ("uv.lock", "poetry.lock"):
        ways.insert(0, with_uv if lockfile == "uv.lock" else with_poetry)
    tries = [(way, Needs(asked, python, wide)) for way in ways for wide in (True, False)]
    chosen = read(CHOICE)
    for index, (way, needs) in enumerate(tries):
        if chosen not in ("", str(index)):
            continue
        if way(needs, lock):
            with open(CHOICE, "w") as file:
                file.write(str(index))
            return True
    return False


def with_uv_unlocked(needs: Needs, _: list[dict]) -> bool:
    """uv resolves the project's sources only into a lockfile, which is no part of the project. Git restores one that was."""
    before = read("uv.lock")
    if before:
        os.remove("uv.lock")
    try:
        return provide("uv") and run("uv", "lock") and with_uv(needs, toml("uv.lock").get("package", []))
    finally:
        if not before and os.path.exists("uv.lock"):
            os.remove("uv.lock")


def main(step: str, *words: str) -> bool:
    share_index()
    if step == "venv":
        make_venv()
        return all(provide_pip() if tool == "pip" else provide(tool) for tool in words)
    if step == "pytest":
        return is_installed("pytest") or (run("uv", "pip", "install", "pytest") if shutil.which("uv") and not is_installed("pip") else provide_pip() and run(*PIP, "pytest"))
    parser = argparse.ArgumentParser(prog="install_for_tests")
    for names in (["--group"], ["--extra"], ["-r", "--requirement"], ["--without"]):
        parser.add_argument(*names, action="append", default=[])
    parser.add_argument("--unlocked", action="store_true")
    parser.add_argument("packages", nargs="*")
    return install(parser.parse_intermixed_args(words))


sys.exit(not main(*sys.argv[1:]))
