"""Where and how the tasks of an experiment run: workers, isolation and Dask."""
