"""Run the chosen sections, or all, and print their tables as Markdown."""

import argparse
import compileall
import sys
from importlib import import_module

from benchmarks.environments import ROOT, describe_machine
from benchmarks.rows import cells_of, table_of

# With the number of separate runs. Where a time limit sets the time, one is enough.
SECTIONS = {
    "twenty": 1,
    "twenty_small": 1,
    "circuits": 1,
    "best_fit": 1,
    "target": 1,
    "target_numbers": 1,
    "measurements": 3,
    "monitoring": 3,
    "forecasts": 1,
    "process": 3,
    "tables": 3,
    "learning": 3,
    "gaussian": 3,
    "inference": 3,
    "questions": 3,
    "certainty": 1,
    "export": 3,
    "trees": 1,
    "budgets": 1,
    "learners": 3,
    "growth": 3,
    "large": 3,
    "experiments": 1,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--runs", type=int, help="of each section, in place of its own number")
    arguments = parser.parse_args()
    chosen = arguments.sections or SECTIONS
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)!r}; choose from {', '.join(SECTIONS)}")
    # As pip does for the peers. An editable install has no bytecode under PYTHONDONTWRITEBYTECODE.
    compileall.compile_dir(ROOT / "bncli", quiet=1)
    for name in chosen:
        section = import_module(f"benchmarks.sections.{name}")
        runs = [list(_shown(name, section.rows())) for _ in range(arguments.runs or SECTIONS[name])]
        table = table_of(runs, getattr(section, "HEADINGS", None))
        print(f"### {section.TITLE}\n\n{table}\n", flush=True)
    print(describe_machine())


def _shown(name, rows):
    for row in rows:
        print(f"{name}: {' | '.join(cells_of([row]))}", file=sys.stderr, flush=True)
        yield row


main()
