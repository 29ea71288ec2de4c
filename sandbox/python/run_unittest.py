import os, sys
# The project joins the path only once these are loaded, so that it replaces none of them.
sys.path = [*filter(None, sys.path)]
import runpy, traceback, unittest
from xml.etree import ElementTree as xml

report, path, call = xml.Element("testsuite"), os.environ.get("RELAY_REPORT") or os.devnull, unittest.BaseTestSuite.__call__
last = [None, None]

def note(test: unittest.TestCase, outcome: str, text: str = "") -> None:
    """A test is one case with its subtests. It is skipped until a part of it passes or fails."""
    test = test.test_case if isinstance(test, unittest.case._SubTest) else test
    if last[0] is not test or outcome == "started":
        name, owner = test.id(), unittest.util.strclass(type(test)) + "."
        group, _, own = name.rpartition(".")
        if name.startswith(owner):
            group, own = owner[:-1], name[len(owner):]
        elif not isinstance(test, unittest.TestCase):
            own, _, group = name.rstrip(")").partition(" (")
        last[:] = test, xml.SubElement(report, "testcase", classname=group, name=own)
        xml.SubElement(last[1], "skipped")
    if outcome in ("passed", "failed"):
        last[1][:] = last[1].findall("failure")
    if outcome == "failed":
        xml.SubElement(last[1], "failure").text = text

def failed(test: unittest.TestCase, error: tuple) -> None:
    lines = traceback.format_exception(*error)
    note(test, "failed", lines[-1] + "".join(lines[:-1]))

LISTENERS = dict(
    startTest=lambda test: note(test, "started"),
    addSuccess=lambda test: note(test, "passed"),
    addSkip=lambda test, reason: note(test, "skipped"),
    addFailure=failed,
    addError=failed,
    addSubTest=lambda test, subtest, error: failed(test, error) if error else note(test, "passed"),
    addUnexpectedSuccess=lambda test: note(test, "failed", "It was expected to fail."),
)

def listen(result: unittest.TestResult, name: str) -> None:
    own = getattr(result, name)
    setattr(result, name, lambda *args: (LISTENERS[name](*args), own(*args))[1])

def watched(suite: unittest.TestSuite, result: unittest.TestResult) -> unittest.TestResult:
    """Only the outermost suite is watched, whoever runs it: a test may run suites of its own."""
    unittest.BaseTestSuite.__call__, result.failfast = call, False
    for name in LISTENERS:
        listen(result, name)
    call(suite, result)
    xml.ElementTree(report).write(path, "utf-8")
    unittest.BaseTestSuite.__call__ = watched
    return result

unittest.BaseTestSuite.__call__ = watched
is_module = sys.argv[1] == "-m"
del sys.argv[:1 + is_module]
sys.path.insert(0, os.getcwd() if is_module else os.path.dirname(os.path.abspath(sys.argv[0])))
if is_module:
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
else:
    runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")
