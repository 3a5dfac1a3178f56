"""Run the chosen sections, or all, and print their tables as Markdown."""

import argparse
import sys
from importlib import import_module

from benchmarks.environments import describe_machine
from benchmarks.rows import table_of

SECTIONS = [
    "learning",
    "inference",
    "questions",
    "trees",
    "process",
    "tables",
    "growth",
    "large",
    "budgets",
    "learners",
    "target",
    "grid",
    "export",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    chosen = parser.parse_args().sections or SECTIONS
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)!r}; choose from {', '.join(SECTIONS)}")
    for name in chosen:
        section, rows = import_module(f"benchmarks.sections.{name}"), []
        for row in section.rows():
            print(f"{name}: {' | '.join(row.cells())}", file=sys.stderr, flush=True)
            rows.append(row)
        print(f"### {section.TITLE}\n\n{table_of(rows)}\n", flush=True)
    print(describe_machine())


main()
