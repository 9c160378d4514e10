"""The pytest plugin that gives each run a report file of its own. PYTEST_DONT_REWRITE

It is copied out and runs in the project's Python, which may be old and does not have Midwatch.
"""

import hashlib
import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any


def pytest_configure(config: Any) -> None:  # pragma: no cover
    runs = Path(__file__).parent.with_name("runs")
    asked = getattr(config.option, "xmlpath", None)
    is_nested = "PYTEST_CURRENT_TEST" in os.environ or hasattr(config, "workerinput")
    if is_nested or not asked or Path(asked).parent != runs:
        return
    arguments = getattr(getattr(config, "invocation_params", None), "args", config.args)
    invocation = ascii([arguments, sorted(os.environ.items())])
    run = {
        "folder": str(getattr(config, "rootpath", None) or config.rootdir),
        "began": time.time(),
        "invocation": hashlib.sha256(invocation.encode()).hexdigest(),
        "last_failed": bool(getattr(config.option, "lf", False)),
    }
    try:
        own = Path(tempfile.mkdtemp(dir=str(runs)))
        (own / "run.json").write_text(json.dumps(run))
    except OSError:
        return  # the pipe takes the report
    config.option.xmlpath = str(own / "report.xml")
