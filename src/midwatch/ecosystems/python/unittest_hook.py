"""The `sitecustomize` that records what unittest's text runner, and so Django's, is told.

It is copied out and runs in the project's Python, which may be old and does not have Midwatch.
"""

import os
import sys
from importlib.machinery import PathFinder

_HERE = os.path.dirname(__file__)  # noqa: PTH120 - every Python of the check pays for an import
_NESTED = "MIDWATCH_IN_TEST"
_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "expected_to_fail",
}


def _file_of(module: str) -> str:
    return os.path.realpath(getattr(sys.modules.get(module), "__file__", None) or module)


def _identity(test: object) -> "tuple[str, str]":
    """Its file and its name. A module that did not load has no name."""
    test = getattr(test, "test_case", test)  # of a subtest
    kind, method = type(test), getattr(test, "_testMethodName", "")
    if kind.__module__ == "unittest.loader":
        paths = [f"{top or '.'}/{method.replace('.', '/')}.py" for top in sys.path]
        return os.path.realpath(next(filter(os.path.exists, paths), paths[0])), ""
    if kind.__name__ == "_ErrorHolder":  # "setUpClass (module.Class)"
        step, _, owner = str(test).rstrip(")").partition(" (")
        module, _, name = owner.rpartition(".") if step.endswith("Class") else (owner, "", "")
        return _file_of(module), "" if "setUp" in step else "::".join(filter(None, [name, step]))
    if kind.__module__.startswith(("doctest", "unittest")):
        return "", test.id()  # type: ignore[attr-defined]
    return _file_of(kind.__module__), kind.__qualname__ + "::" + method


def _record(results: "dict[tuple[str, str], str]") -> None:
    import json
    import time

    path = os.path.join(_HERE, "records", f"{time.time():020.6f}-{os.getpid()}")  # noqa: PTH118
    with open(path, "w") as file:  # noqa: PTH123
        for (place, name), outcome in results.items():
            is_test = name.rpartition("::")[2] not in ("", "tearDownClass", "tearDownModule")
            outcome = "broken" if outcome == "failed" and not is_test else outcome
            file.write(json.dumps({"outcome": outcome, "place": place, "name": name}) + "\n")


def _watch(runner: "type") -> None:
    run = runner.run  # type: ignore[attr-defined]

    def recorded(self: "object", suite: object) -> object:
        if _NESTED in os.environ or "PYTEST_CURRENT_TEST" in os.environ:  # a test runs tests
            return run(self, suite)
        results: dict[tuple[str, str], str] = {}
        make = self._makeResult  # type: ignore[attr-defined]

        def listen(result: object, name: str, outcome: str) -> None:
            original = getattr(result, name)

            def told(test: object, *more: object) -> object:
                is_fine = name == "addSubTest" and more[-1] is None
                is_part = hasattr(test, "test_case") and outcome == "skipped"
                if not (is_fine or is_part) and results.get(_identity(test)) != "failed":
                    results[_identity(test)] = outcome
                return original(test, *more)

            setattr(result, name, told)

        def made() -> object:
            result = make()
            for name, outcome in {**_OUTCOMES, "addSubTest": "failed"}.items():
                if hasattr(result, name):
                    listen(result, name, outcome)
            return result

        self._makeResult = made  # type: ignore[attr-defined]
        os.environ[_NESTED] = "1"
        try:
            return run(self, suite)
        finally:
            os.environ.pop(_NESTED, None)
            _record(results)

    runner.run = recorded  # type: ignore[attr-defined]


class _Finder:
    """Waits for unittest to be imported, which most Pythons of a check never do."""

    def find_spec(self, name: str, path: "list[str] | None", target: object = None) -> object:
        if name != "unittest.runner" or not (spec := PathFinder.find_spec(name, path)):
            return None
        execute = spec.loader.exec_module  # type: ignore[union-attr]

        def execute_and_watch(module: object) -> None:
            execute(module)  # type: ignore[arg-type]
            _watch(module.TextTestRunner)  # type: ignore[attr-defined]

        spec.loader.exec_module = execute_and_watch  # type: ignore[union-attr,method-assign]
        return spec


def _run_the_hidden_one() -> None:
    later = sys.path[sys.path.index(_HERE) + 1 :] if _HERE in sys.path else []
    hidden = PathFinder.find_spec("sitecustomize", [entry for entry in later if entry != _HERE])
    if hidden and hidden.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module = module_from_spec(hidden)
        hidden.loader.exec_module(module)


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _Finder())  # type: ignore[arg-type]
    _run_the_hidden_one()
