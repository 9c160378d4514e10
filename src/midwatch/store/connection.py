"""Opening the store's file: refusing a foreign or newer one, and migrating an older one."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from midwatch.core.text import some
from midwatch.errors import InputError
from midwatch.system import bell
from midwatch.system.home import Home
from midwatch.system.locks import locked

_APPLICATION = 0x4D494457  # "MIDW"
_MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
VERSION = len(_MIGRATIONS)
StoreError = sqlite3.Error


def connect(path: Path | None) -> sqlite3.Connection:
    """`None` gives an empty store in memory, for reading before anything is stored."""
    db = sqlite3.connect(
        _address(path), isolation_level=None, timeout=60, uri=True, cached_statements=512
    )
    try:
        version = _version(db, path)
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA fullfsync = ON")
        if path is None:
            _migrate(db, version)
        elif version < VERSION:
            with locked(path.with_suffix(".lock")):
                _refuse_while_in_use(path, _version(db, path))
                db.execute("PRAGMA journal_mode = WAL")
                _migrate(db, _version(db, path))
        db.execute("PRAGMA foreign_keys = ON")
    except BaseException:
        with closing(db):
            raise
    return db


def _address(path: Path | None) -> str:
    """Inside the sandbox SQLite cannot make its log. With no log, nobody has the store open."""
    if path is None:
        return ":memory:"
    is_mounted_read_only = os.statvfs(path.parent).f_flag & os.ST_RDONLY
    is_still = is_mounted_read_only and not path.with_name(f"{path.name}-wal").exists()
    return path.as_uri() + ("?immutable=1" if is_still else "")


def explain(error: sqlite3.Error, path: Path) -> InputError | None:
    """The message for a fault of the file or the disk. None for a fault of Midwatch's own."""
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        remedy = (
            "It is damaged, and was left as it is. Restore it from a backup, or move its folder "
            "aside to start afresh: branches and captured work are safe in git."
        )
    elif name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
        remedy = (
            "Its disk is full or cannot be written. Free some space or check the permissions, "
            "then run the same command again. Nothing was lost."
        )
    elif name.startswith("SQLITE_BUSY"):
        remedy = "Another program has kept it locked for a minute. Close that and try again."
    else:
        return None
    return InputError(f"Cannot use the store {path} ({error}). {remedy}")


def _version(db: sqlite3.Connection, path: Path | None) -> int:
    version, application, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != _APPLICATION:
        raise InputError(
            f"{path} is another program's database, and was left as it is. "
            "Set MIDWATCH_HOME to another folder."
        )
    if version > VERSION:
        raise InputError(
            f"The store {path} was written by a newer Midwatch (format {version}; this one reads "
            f"up to {VERSION}), and was left as it is. Upgrade Midwatch."
        )
    return int(version)


def _refuse_while_in_use(path: Path, version: int) -> None:
    """A controller of an earlier release could neither read nor write the migrated records."""
    home = Home(path.parent)
    goals = [folder.name for folder in home.goal("").glob("*")] if 0 < version < VERSION else []
    if running := [goal for goal in goals if bell.has_listener(home.bell(goal))]:
        ids = " ".join(home.controller_lock(goal).read_text() for goal in running)
        raise InputError(
            f"The store needs an upgrade, but an earlier Midwatch still runs {some(running)}. "
            f"Stop it with Ctrl-C or `kill {ids}`, which keeps its work, then run this again."
        )


def _migrate(db: sqlite3.Connection, version: int) -> None:
    from midwatch.store import sentences

    sentences.register(db)
    for number, script in enumerate(_MIGRATIONS[version:], version + 1):
        db.executescript(
            f"BEGIN IMMEDIATE;\n{script.read_text()}\n"
            f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {number}; COMMIT;"
        )
