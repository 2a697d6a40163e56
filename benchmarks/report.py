"""Print measurements as the rows of one Markdown table."""

from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    megabytes: float | None = None


def print_header() -> None:
    print("| Job | Files | Tool | Time | Peak memory | Time over samplesinfo's |")
    print("|---|--:|---|--:|--:|--:|")


def print_job(job: str, files: int, timings: dict[str, Timing]) -> None:
    """The first timing is ours."""
    ours = next(iter(timings.values())).seconds
    for tool, (seconds, megabytes) in timings.items():
        memory = "" if megabytes is None else f"{megabytes:.0f} MB"
        cells = [job, f"{files:,}", tool, duration(seconds), memory, f"{seconds / ours:.2f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


def duration(seconds: float) -> str:
    if seconds < 0.002:
        return f"{seconds * 1e6:,.0f} µs"
    return f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"
