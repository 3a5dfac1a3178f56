from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from bncli.experiment.execution.scheduler import Runner, Step


@pytest.mark.parametrize(("losses", "expected"), [(1, {"result": 7}), (2, {"status": "failed"})])
def test_a_result_that_dask_lost_is_asked_for_once_more(losses, expected):
    submitted, outcomes = [], []

    def submit(task):
        submitted.append(future := Future())
        if len(submitted) <= losses:
            future.set_exception(ValueError("too many values to unpack (expected 3)"))
        else:
            future.set_result({"result": 7})
        return future

    def job():
        outcomes.append((yield Step((), int, dict)))

    store = SimpleNamespace(limits={}, get=lambda key: None, put=lambda key, outcome: None)
    Runner(SimpleNamespace(submit=submit, in_flight=4, threads=1, mismatch=""), store).run([job()])
    assert len(submitted) == 2 and expected.items() <= outcomes[0].items()
