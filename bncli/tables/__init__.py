"""A user's table to a coded `Dataset`, and back. Each part imports only from those above it.

- `columns/`: a `Column` of labels or numbers, and what it is. `kinds` decides, `notation` reads
  amounts like $1,200, and `readings` finds a measurement's step, range and spikes.
- `layout/`: where a file's header and cases are, and what separates them; long tables made wide.
- `readers/`: a module for each kind of file, which gives batches of cells, and their `cleaning`.
- `frames` and `table`: the columns of a DataFrame, and those of any source.
- `times/`: dates as seconds.
- `encoding/`: `encode` chooses each column's variable, and `cases` takes it from a model. Either
  way, `lookup` gives the codes and numbers.
- `files` reads a path with the right reader, and `writer` writes one.

Reading and encoding a plain CSV file loads no pandas.
"""
