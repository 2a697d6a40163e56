"""Print a table: fitted to the window on a terminal, and as whole lines for other programs."""

import sys

from samplesinfo.cli.console import Console, has_colour, printable

_MOST_RICH_ROWS = 1000  # rich takes about a millisecond for each.


def print_table(
    headers: list[str], rows: list[list[str]], styles: dict[str, str], console: Console
) -> None:
    """`styles` gives the rich style for cells with a certain text."""
    rows = [list(map(printable, row)) for row in rows]
    if not rows:
        return
    if sys.stdout.isatty() and len(rows) <= _MOST_RICH_ROWS:
        _print_rich(headers, rows, styles)
        return
    # One very long cell must not widen every line.
    widths = [min(max(map(len, column)), 80) for column in zip(headers, *rows, strict=True)]
    for row in (headers, *rows):
        console.print("  ".join(map(str.ljust, row, widths)).rstrip())


def _print_rich(headers: list[str], rows: list[list[str]], styles: dict[str, str]) -> None:
    from rich.console import Console as RichConsole
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, collapse_padding=True)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell, styles.get(cell, "")) for cell in row))
    colours = has_colour(sys.stdout)
    RichConsole(color_system="standard" if colours else None, no_color=not colours).print(table)
