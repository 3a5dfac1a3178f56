from datetime import timedelta

import openpyxl

import bncli


def test_a_duration_is_not_read_as_a_date(tmp_path):
    """openpyxl before 3.1.3 gives 1900-01-01 02:00 for 26 hours."""
    book = openpyxl.Workbook()
    for row in [["run"], *[[timedelta(hours=hours)] for hours in (26, 27)] * 3]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    (run,) = bncli.learn(tmp_path / "t.xlsx").variables
    assert run.states == ("1 day, 2:00:00", "1 day, 3:00:00")
