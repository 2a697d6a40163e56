"""Print a table for a terminal, a pipe, a spreadsheet or a page. Users' text stays text in each."""

import csv
import io
import re
import sys
from collections.abc import Mapping

from samplesinfo.cli.console import Console, has_colour, printable

TABLE_FORMATS = ("table", "csv", "markdown")

_MOST_RICH_ROWS = 1000  # rich takes about a millisecond for each.
_WIDEST_PADDING = 80  # One very long cell must not widen every line.
_STARTS_A_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # The last four are full-width forms.
_MARKDOWN_SYNTAX = re.compile(
    r"""
    [\\`*\[\]<>|&~$]
    | (?<![^\W_]) _ | _ (?![^\W_])  # an underscore inside a word is only text
    """,
    re.VERBOSE,
)


def print_table(
    headers: list[str],
    rows: list[list[str]],
    output_format: str,
    console: Console,
    styles: Mapping[str, str] | None = None,
) -> None:
    """Print a table. On a terminal, `styles` gives the rich style for cells with a given text."""
    if output_format == "csv":
        console.write(b"".join(map(_csv_line, (headers, *rows))))
    elif output_format == "markdown":
        console.print(_markdown_line(headers))
        console.print("|" + "---|" * len(headers))
        for row in rows:
            console.print(_markdown_line(row))
    elif rows:
        _print_aligned(headers, [list(map(printable, row)) for row in rows], styles or {}, console)


def _csv_line(row: list[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(f"'{cell}" if _is_formula(cell) else cell for cell in row)
    return line.getvalue().removesuffix("\r\n").encode(errors="surrogateescape") + b"\n"


def _is_formula(cell: str) -> bool:
    return cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_STARTS_A_FORMULA)


def _markdown_line(row: list[str]) -> str:
    def escaped(cell: str) -> str:
        lines = (_MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(line)) for line in cell.split("\n"))
        return "<br>".join(lines)

    return f"| {' | '.join(map(escaped, row))} |"


def _print_aligned(
    headers: list[str], rows: list[list[str]], styles: Mapping[str, str], console: Console
) -> None:
    if console.stdout_is_terminal and len(rows) <= _MOST_RICH_ROWS:
        _print_to_fit_the_window(headers, rows, styles)
        return
    columns = zip(headers, *rows, strict=True)
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in columns]
    for row in (headers, *rows):
        console.print("  ".join(map(str.ljust, row, widths)).rstrip())


def _print_to_fit_the_window(
    headers: list[str], rows: list[list[str]], styles: Mapping[str, str]
) -> None:
    from rich.console import Console as RichConsole  # It is slow to import.
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, collapse_padding=True)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell, styles.get(cell, "")) for cell in row))
    colours = has_colour(sys.stdout)
    RichConsole(color_system="standard" if colours else None, no_color=not colours).print(table)
