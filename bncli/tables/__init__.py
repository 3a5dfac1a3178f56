"""A user's table to a coded `Dataset`, and back.

A table goes one way:

1. `files` chooses a reader (`delimited`, `workbook`, `parquet`, `weka`), which follows the user's
   `layout` and delivers a `source`: batches of cells as the file has them. The first two find
   the `shape` of their `records`, and its `header`; text also needs its `separators`.
2. `cleaning` turns cells into columns of labels, and `measurements` keeps many numbers as numbers.
   The result is a `table` of `column`s. `frames` makes the same of a DataFrame.
3. `encoding` chooses each column's `states` or `bins`; `cases` takes them from a model instead.
   Either way, `lookup` gives the codes.

`frames` and `writer` lead back, and are the only modules here that import pandas.
"""
