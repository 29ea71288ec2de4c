"""What the project in the working folder says that it and its tests need. None of its code is run."""
from __future__ import annotations

import ast
import configparser
import glob
import os
import re
import sys
import sysconfig
from typing import Any, Iterator

try:
    import tomllib
except ImportError:
    # Before Python 3.11 the only parser at hand is pip's, which also loads from its wheel.
    sys.path += glob.glob(sysconfig.get_path("stdlib") + "/ensurepip/_bundled/pip*.whl")
    sys.path += glob.glob("/usr/share/python-wheels/pip*.whl")
    from pip._vendor import tomli as tomllib


def read(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        data = file.read()
    # `pip freeze` in PowerShell writes UTF-16.
    return data.decode("utf-16" if data[:2] == b"\xff\xfe" else "utf-8-sig", "replace").replace("\r\n", "\n")


def toml(path: str) -> dict:
    return tomllib.loads(read(path))


def at(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key, {}) if isinstance(table, dict) else {}
    return table


def name_of(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]*", requirement)[0]).lower()


PYPROJECT = toml("pyproject.toml")
PROJECT, POETRY, UV = at(PYPROJECT, "project"), at(PYPROJECT, "tool", "poetry"), at(PYPROJECT, "tool", "uv")


def specifier(constraint: str) -> str:
    """Poetry's constraint in pip's syntax. That has no `or`, so the last choice stands."""
    parts = []
    for sign, version in re.findall(r"([~^<>=!]*)\s*(\d[\w.*+!-]*)", constraint.split("|")[-1]):
        if sign in ("^", "~"):
            numbers = [int(number) for number in re.match(r"\d+(\.\d+)*", version)[0].split(".")]
            fixed = 1 if sign == "~" else next((index for index, number in enumerate(numbers) if number), len(numbers))
            *kept, last = numbers[: fixed + 1]
            parts += [">=" + version.replace(".*", ""), "<" + ".".join(map(str, [*kept, last + 1]))]
        else:
            parts.append(("==" if sign in ("", "=") else sign) + version)
    return ",".join(parts)


def allows(constraint: str, python: tuple[int, ...]) -> bool:
    def holds(sign: str, version: str) -> bool:
        wanted = tuple(map(int, version.split(".")))
        found = python[: len(wanted)]
        above = python > wanted + (0,) * (3 - len(wanted))
        return {"<": found < wanted, "<=": found <= wanted, "==": found == wanted, "!=": found != wanted, ">": above,
                "~=": found >= wanted and found[: len(wanted) - 1] == wanted[:-1]}.get(sign, found >= wanted)

    choices = [re.findall(r"([~<>=!]+)(\d+(?:\.\d+)*)", specifier(one)) for one in re.split(r"\|+", constraint)]
    return any(all(holds(*clause) for clause in choice) for choice in choices)


def from_table(table: dict, python: tuple[int, ...]) -> Iterator[str]:
    """The requirements in a table of Poetry's or Pipenv's."""
    for name, value in table.items():
        for one in value if isinstance(value, list) else [value]:
            one = one if isinstance(one, dict) else {"version": one}
            if name == "python" or one.get("optional") or not allows(one.get("python", ""), python):
                continue
            extras = "[%s]" % ",".join(one["extras"]) if one.get("extras") else ""
            marker = " ; " + one["markers"] if "markers" in one else ""
            if "path" in one:
                yield ("-e " if os.path.isdir(one["path"]) else "") + os.path.join(".", one["path"]) + extras
            elif "git" in one:
                ref = "".join("@" + one[key] for key in ("rev", "tag", "branch", "ref") if key in one)
                yield f"{name}{extras} @ git+{one['git']}{ref}{marker}"
            else:
                yield name + extras + (" @ " + one["url"] if "url" in one else specifier(one.get("version", ""))) + marker


def groups(python: tuple[int, ...]) -> dict[str, list[str]]:
    """Dependency groups by name, in the standard's form and in each tool's own."""
    standard = {name_of(name): items for name, items in at(PYPROJECT, "dependency-groups").items()}

    def expanded(name: str, outer: tuple[str, ...] = ()) -> Iterator[str]:
        for item in [] if name in outer else standard.get(name, []):
            yield from [item] if isinstance(item, str) else expanded(name_of(item["include-group"]), (*outer, name))

    found: dict[str, list[str]] = {}
    for name, items in [
        *((name, expanded(name)) for name in standard),
        *((name, from_table(at(group, "dependencies"), python)) for name, group in at(POETRY, "group").items()),
        *at(PYPROJECT, "tool", "pdm", "dev-dependencies").items(),
        ("dev", from_table(at(POETRY, "dev-dependencies"), python)),
        ("dev", at(UV, "dev-dependencies")),
    ]:
        for item in items:
            found.setdefault(name_of(name), []).append(item)
    return found


def file_lines(path: str, outer: tuple[str, ...] = ()) -> Iterator[str]:
    """The lines of a requirements file and of those that it includes, with paths from the working folder."""
    for line in re.sub(r"(?m)(^|\s)#.*", "", read(path)).replace("\\\n", " ").splitlines():
        yield from with_included(line.strip(), os.path.dirname(path), (*outer, path))


def with_included(line: str, folder: str = "", outer: tuple[str, ...] = ()) -> Iterator[str]:
    option = re.fullmatch(r"-(?:([rc])|-(r)equirement|-(c)onstraint)[\s=]*([^:]+)", line)
    path = option and os.path.normpath(os.path.join(folder, option[4]))
    if not option:
        yield from filter(None, [line])
    elif "c" in option.groups()[:3]:
        yield "-c " + os.path.abspath(path)
    elif path not in outer:
        yield from file_lines(path, outer)


def alternatives(text: str) -> list[str]:
    """`py{39,310}-a, b` as `py39-a`, `py310-a` and `b`."""
    found = []
    for one in re.findall(r"(?:\{[^{}]*\}|[^,\s])+", text):
        braces = re.search(r"\{([^{}]*)\}", one)
        choices = braces[1].split(",") if braces else []
        found += [name for choice in choices for name in alternatives(one.replace(braces[0], choice.strip(), 1))]
        found += [] if braces else [one]
    return found


def tox_setting(key: str, python: tuple[int, ...]) -> list[str]:
    """A setting of the first of tox's environments that tests with this Python."""
    table = toml("tox.toml") or at(PYPROJECT, "tool", "tox")
    ini = configparser.ConfigParser(interpolation=None, strict=False)
    ini.read_string(read("tox.ini") or table.get("legacy_tox_ini", ""))
    own = {"py%d%d" % python[:2], "py%d.%d" % python[:2], "%d.%d" % python[:2]}
    listed = alternatives(ini.get("tox", "envlist", fallback="") or ini.get("tox", "env_list", fallback=""))
    usual = [name for name in listed if not re.search("min|old|low", name)]
    factors = next((set(name.split("-")) for name in usual if own & set(name.split("-"))), {"tests", "test"}) | own

    def lines(section: str, key: str) -> Iterator[str]:
        for line in re.sub(r"(?m)\s#.*", "", ini.get(section, key, fallback="")).splitlines():
            condition, line = re.fullmatch(r"(?:([\w!{},. -]+):\s+)?(.*)", line).groups()
            choices = [choice.split("-") for choice in alternatives(condition or "")]
            if condition and not any(all((one.lstrip("!") in factors) != one.startswith("!") for one in choice) for choice in choices):
                continue
            other = re.fullmatch(r"\{\[(.+)\](\w+)\}", line)
            yield from lines(*other.groups()) if other else [line]

    values = [*lines("testenv", key), *at(table, "env_run_base", key)]
    values = values or [line for name in ("test", "tests") for line in lines("testenv:" + name, key)]
    values = [re.sub(r"\{(toxinidir|tox_root)\}", ".", one).replace("{/}", "/") for one in values if isinstance(one, str)]
    return [one for one in values if one and "{" not in one]


def literals(path: str, function: str, keyword: str = "") -> list[str]:
    """The strings that a script gives to `install` within a function of this name, or to a keyword argument."""
    try:
        tree = ast.parse(read(path))
    except SyntaxError:
        return []
    lists = [getattr(node.value, "elts", []) for node in ast.walk(tree) if isinstance(node, ast.keyword) and node.arg == keyword]
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and re.fullmatch(function, node.name):
            lists += [call.args for call in ast.walk(node) if isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "install"]
    texts = [[getattr(node, "value", None) for node in nodes] for nodes in lists]
    joined = ["\n".join(words) for words in texts if all(isinstance(word, str) for word in words)]
    lines = re.sub(r"(?m)^(-[rce])\n", r"\1 ", "\n".join(joined)).splitlines()
    return [line for line in lines if not line.startswith("--")]


def environments(python: tuple[int, ...]) -> tuple[list[str], list[str], list[str]]:
    """The requirements, extras and groups with which tox, Hatch, nox and setup.py run the tests."""
    hatch = at(toml("hatch.toml") or at(PYPROJECT, "tool", "hatch"), "envs")
    env = next((hatch[name] for name in ("hatch-test", "test", "tests", "default") if name in hatch), {})
    lines = [
        *tox_setting("deps", python),
        *at(env, "dependencies"),
        *at(env, "extra-dependencies"),
        *literals("noxfile.py", "tests?|unit|pytest"),
        *literals("setup.py", "", "tests_require"),
    ]

    def names(tox: str, hatch: str) -> list[str]:
        return re.findall(r"[\w.-]+", " ".join([*tox_setting(tox, python), *at(env, hatch)]))

    requirements = [one for line in lines if "{" not in line for one in with_included(line)]
    return requirements, names("extras", "features"), names("dependency_groups", "dependency-groups")
