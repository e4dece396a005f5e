"""Shared benchmark helpers that run commands, parse TSV and format Markdown tables."""

import csv
import io
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

BENCHMARK_DIRECTORY = Path(__file__).resolve().parent
ROOT = BENCHMARK_DIRECTORY.parent.parent


def run_command(*command: object) -> str:
    """Runs a command, and returns its standard output."""
    return subprocess.run([str(argument) for argument in command], stdout=subprocess.PIPE, text=True, check=True).stdout


def parse_records(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def format_markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
