"""Midwatch's own overhead, as one table. docs/performance.md gives the method of each row."""

import argparse
import importlib
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

from table import markdown

# Each is a module with `rows(base, full)`.
MEASURES = (
    *("suite", "landing", "late", "large", "workspace", "peer", "streams", "status", "ingest"),
    *("waiting", "crowd", "team", "importing", "pages", "standing", "fleet"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(MEASURES)}")
    parser.add_argument("--full", action="store_true", help="really land every task of `late`")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in MEASURES]:
        parser.error(f"there is no measure {unknown[0]!r}; choose from {', '.join(MEASURES)}")
    machine = (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} CPUs, "
        f"load {os.getloadavg()[0]:.1f} at the start, Python {platform.python_version()}"
    )
    rows, failed = [], []
    # Nothing is deleted before the end, since freeing many files slows the syncs that follow.
    with tempfile.TemporaryDirectory(prefix="midwatch-bench-") as folder:
        for name in options.names or MEASURES:
            began = time.monotonic()
            try:
                rows += importlib.import_module(name).rows(Path(folder), options.full)
            except (SystemExit, Exception) as error:  # the other figures are still worth having
                failed.append(name)
                print(f"{name} failed: {error or repr(error)}", file=sys.stderr)
            os.sync()
            print(f"{name}: {time.monotonic() - began:.0f} s", file=sys.stderr)
        print(f"\n{machine}\n\n{markdown(rows)}", flush=True)
    if failed:
        sys.exit(f"\nThese failed, and their rows are missing: {', '.join(failed)}")


if __name__ == "__main__":
    main()
