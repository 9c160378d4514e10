"""Rows under a header, in CSV or in Markdown, as records."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from midwatch.tasklists import checklist, record_lists
from midwatch.tasklists.account import quoted
from midwatch.tasklists.items import SIZE_LIMIT, Fault, TaskList, limit_count
from midwatch.tasklists.outline import PLACEHOLDER, Outline, Section
from midwatch.tasklists.records import Record, record
from midwatch.tasklists.vocabulary import Field

_ABOVE = 20  # lines that may stand above the header
_MOST_COLUMNS = 2_000
_MARKDOWN = re.compile(r"^(?:##+ |```| *+[-*+] \[[ xX]\])", re.MULTILINE)
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me)?:?", re.IGNORECASE)
_HINT = re.compile(r"_[^_]++_|\*[^*]++\*|\([^()]++\)")
_RULE = re.compile(r"^[ |:]*+-[- :]*+\|[- :|]*+$", re.MULTILINE)


def from_csv(text: str) -> TaskList | None:
    """None if no line near the top is a header."""
    lines = enumerate(islice(io.StringIO(text), _ABOVE))
    headers = [(_fit(line, mark), -n, mark) for n, line in lines for mark in ",;\t"]
    fit, above, mark = max(headers, default=(0, 0, ""))
    if not fit or _MARKDOWN.search(re.sub(r'"[^"]*+"', "", text)):
        return None
    rows = _rows(text, mark, -above)
    _, header = next(rows)
    found = TaskList("CSV", [])
    titles = [line.strip(f'{mark}" \n') for line in islice(io.StringIO(text), -above)]
    titles = [title for title in titles if title and not title.startswith("sep=")]
    found.heading, context = "".join(titles[:1]), found.within([], "\n".join(titles))
    found.account.taken = f"the rows below the header in line {1 - above}"
    if len(titles) > 1:
        found.account.leave(quoted(titles[0]), "line", len(titles))
    listed = []
    for line, cells in rows:
        if any(cells[len(header) :]):
            cause = f"this row has {len(cells)} cells, and the header {len(header)}"
            raise Fault(f"{cause}. Put a cell that contains {mark!r} in double quotes.", line)
        if any(cells) and cells != header:
            listed.append(row := _row(header, cells, line))
            row.context = context
            limit_count(len(listed))
    return record_lists.read(found, _titled(listed, found))


def _row(header: list[str], cells: list[str], line: int) -> Record:
    """A dash is how people leave a cell empty."""
    filled = (cell if cell.strip("-\u2013—") else "" for cell in cells)
    return record(zip(header, filled, strict=False), line)


def names_in(header: list[str]) -> Record:
    return record((cell, "") for cell in header)


def _fit(line: str, mark: str) -> int:
    """How many of its cells are usual names, if it is the header of a list of tasks."""
    if line.count(mark) > _MOST_COLUMNS or len(line) > 100_000 or line.startswith(("- ", "* ")):
        return 0
    cells = next(csv.reader([line.strip("\r\n")], delimiter=mark, skipinitialspace=True), [])
    header = names_in(cells)
    is_header = header.is_task and len(cells) > 1 and not line.startswith(("# ", "##", "|"))
    # "Summary, and what comes next" is no header.
    is_terse = all(len(cell.split()) < 3 for cell in cells) and f"{mark} " not in line
    return len(header.fields) if is_header and (len(header.fields) > 1 or is_terse) else 0


def _rows(text: str, mark: str, above: int) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(SIZE_LIMIT)
    lines = (line.rstrip(" \n") + "\n" for line in islice(io.StringIO(text), above, None))
    reader, line = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=True), above + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise Fault(
            f"broken CSV: {error}. Check this row's quotes, and that no space follows one.", line
        ) from None


def in_markdown(outline: Outline, *, with_status: bool) -> list[tuple[Section, list[Record]]]:
    return [
        (section, listed)
        for section, (header, *rows) in cells_in(outline)
        if (listed := _of_tasks(header, rows, section.line, with_status))
    ]


def count_rows(text: str) -> int:
    """Those of the Markdown tables in one paragraph, less their headers."""
    rules = len(_RULE.findall(text))
    return rules and max(0, sum("|" in line for line in text.splitlines()) - 2 * rules)


def cells_in(outline: Outline) -> Iterator[tuple[Section, list[list[str]]]]:
    """Each Markdown table, its header first."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    for section in outline.sections:
        for text in filter(_RULE.search, section.prose):
            limit_count(text.count("\n") - 1)
            tables: list[list[list[str]]] = []
            is_cell = False
            for token in parser.parse(text):
                if token.type == "table_open":
                    tables.append([])
                elif token.type == "tr_open":
                    tables[-1].append([])
                elif is_cell:
                    tables[-1][-1].append(re.sub(r"^\*\*([^*]*)\*\*$", r"\1", token.content))
                is_cell = token.type in ("th_open", "td_open")
            yield from ((section, table) for table in tables)


def _of_tasks(header: list[str], rows: list[list[str]], line: int, strict: bool) -> list[Record]:
    names = names_in(header)
    if not names.is_task or (strict and not names.has_status):
        return []
    return [_row(header, cells, line) for cells in rows if any(cells)]


def from_markdown(outline: Outline, tables: list[tuple[Section, list[Record]]]) -> TaskList:
    found, rows = TaskList("Markdown table", []), []
    written = {section.line: section.blocks for section, _ in tables}
    for section, _ in tables:  # rows are no context for each other
        section.blocks = [b for b in section.blocks if not (isinstance(b, str) and _RULE.search(b))]
    contexts = outline.contexts(found, [section for section, _ in tables])
    for section, _ in tables:
        section.blocks = written[section.line]
    for part, (section, listed) in enumerate(tables):
        shelved = checklist.skip_by_heading(outline, section)
        optional = checklist.optional_by_heading(outline, section)
        priority = checklist.priority_by_heading(section)
        for row in listed:
            if priority and not row.text(Field.PRIORITY):
                row.fields[Field.PRIORITY] = [("the heading", priority)]
            row.part, row.context = part, contexts[section.line]
            row.skip = optional if row.text(Field.STATUS, Field.IS_DONE) else shelved or optional
        rows += listed
    return record_lists.read(found, _titled(rows, found))


def _titled(rows: list[Record], found: TaskList) -> list[Record]:
    """Spreadsheets have totals, captions and placeholders among their rows."""
    titled = [row for row in rows if not (_is_blank(row) or _TOTAL.fullmatch(row.title))]
    found.account.leave("totals and blank titles", "row", len(rows) - len(titled))
    return titled


def _is_blank(row: Record) -> bool:
    is_hint = _HINT.fullmatch(row.title) and not row.text(Field.STATUS, Field.IS_DONE)
    return bool(is_hint or PLACEHOLDER.fullmatch(row.title))
