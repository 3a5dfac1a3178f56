"""From stored results to the files of the report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bncli.experiment.results import Results
from bncli.files import write_text
from bncli.report.contents import sections
from bncli.report.document import Figure, Table
from bncli.report.pages import html_page, markdown_page
from bncli.report.published import ORIGINALS, published_study
from bncli.report.study import Study, group_runs
from bncli.report.table_formats import as_frame, as_latex, as_markdown
from bncli.tables.writer import write_table

_MOST_NAMES_IN_TITLE = 6


def write_report(results: Sequence[Results], folder: Path) -> list[Path]:
    """Write the tables, the figures and the two pages, and return the paths of the pages."""
    order = {name: place for place, name in enumerate(ORIGINALS)}
    studies = sorted(map(study_of, results), key=lambda s: (order.get(s.name, len(order)), s.name))
    contents = sections(studies)
    for block in (block for section in contents for block in section.blocks):
        if isinstance(block, Table):
            _write_table(block, folder / "tables")
        elif isinstance(block, Figure):
            (folder / "figures").mkdir(exist_ok=True)
            block.picture.save(folder / "figures" / f"{block.slug}.png")
    pages = {folder / "REPORT.md": markdown_page, folder / "report.html": html_page}
    for path, page in pages.items():
        write_text(path, page(_title(studies), contents))
    return list(pages)


def study_of(results: Results) -> Study:
    """Only an experiment that bears the name of a published one and sweeps λ is set beside it."""
    study = Study(results.name, group_runs(results.table), results.about)
    return replace(study, published=published_study(study.name)) if study.swept else study


def _title(studies: Sequence[Study]) -> str:
    if len(studies) > _MOST_NAMES_IN_TITLE:
        return f"bncli results: {len(studies)} experiments"
    return f"bncli results: {', '.join(study.name for study in studies)}"


def _write_table(table: Table, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    write_text(folder / f"{table.slug}.md", as_markdown(table))
    write_text(folder / f"{table.slug}.tex", as_latex(table))
    write_table(as_frame(table), folder / f"{table.slug}.csv")
