"""Reading files that people saved, and writing files that must not be seen half done."""

import codecs
import math
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from midwatch.errors import InputError

_UNICODE = ("utf_8", "utf_16", "utf_32")  # the last two only after a byte order mark
# Each further code page makes short files in these two read wrongly more often.
_CODE_PAGES = {"cp1252": "Windows-1252 (Western European)", "cp1251": "Windows-1251 (Cyrillic)"}
_ANY_BYTES = "latin_1"
_ENCODINGS = [*_UNICODE, *_CODE_PAGES, _ANY_BYTES]


class Decoded(NamedTuple):
    text: str
    encoding: str

    def notices(self, name: str) -> list[str]:
        """What the operator is told of the file `name` if its encoding is a guess."""
        if self.encoding in _UNICODE:
            return []
        return [
            f"{name} is not valid UTF-8, and was read as {_CODE_PAGES[self.encoding]}. "
            "If letters look wrong, save it as UTF-8."
        ]


def read_text(path: Path, limit: int) -> str:
    return read_file(path, limit).text


def read_file(path: Path, limit: int) -> Decoded:
    try:
        with path.open("rb") as file:
            return read_stream(file, str(path), limit)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_stream(file: BinaryIO, name: str, limit: int) -> Decoded:
    data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{name} is over the limit of {limit / 1e6:g} MB. Make it smaller.")
    text, encoding = _decoded(data)
    if "\0" in text or encoding == _ANY_BYTES:
        raise InputError(f"{name} is not text that Midwatch can read. Save it as UTF-8.")
    # Text copied from a web page has no-break spaces. TOML, JSON, Markdown and the shell all take
    # one for a letter.
    return Decoded(text.replace("\xa0", " "), encoding)


def decode(data: bytes) -> str:
    """Any bytes as text, with lines that end in a line feed."""
    return _decoded(data).text


def _decoded(data: bytes) -> Decoded:
    from charset_normalizer import from_bytes

    data = data.removeprefix(codecs.BOM_UTF8)  # in a code page it would hide the first line's task
    # With a threshold, the library would drop valid UTF-8 that looks odd, such as a row of arrows.
    matches = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    fits = {name: match for match in matches for name in match.could_be_from_charset}
    # Valid Unicode wins, then the reading with the least noise, then the earlier in the list.
    encoding = min(
        (name for name in _ENCODINGS if name in fits),
        key=lambda name: (name not in _UNICODE, name == _ANY_BYTES, fits[name].chaos),
    )
    return Decoded(str(fits[encoding]).replace("\r\n", "\n").replace("\r", "\n"), encoding)


def write_whole(path: Path, data: bytes) -> None:
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(data)
    partial.replace(path)


def sync_folder(path: Path) -> None:
    fd = os.open(path, os.O_RDONLY)
    try:
        os.fsync(fd)
    finally:
        os.close(fd)


def remove(path: Path) -> None:
    """Remove a file, a link or a tree, read-only folders included."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    for parent, folders, _ in os.walk(path):
        for folder in (Path(parent), *(Path(parent, name) for name in folders)):
            if not folder.is_symlink():
                with suppress(OSError):
                    folder.chmod(stat.S_IRWXU)
    if path.exists():
        shutil.rmtree(path)
