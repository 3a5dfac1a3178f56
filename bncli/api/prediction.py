"""Predicting targets, or filling blanks, for each row of a table."""

from collections.abc import Iterator, Sequence
from typing import Unpack

import pandas as pd

from bncli.api.logs import Log, keeps_rows
from bncli.api.predicted_columns import check_interval
from bncli.api.predictor import Predictor, Request
from bncli.api.series import forecasts
from bncli.api.tables import naming
from bncli.errors import InputError
from bncli.files import PathLike
from bncli.model.network import Network, check_network
from bncli.progress import Progress, silent
from bncli.spelling import spelled
from bncli.tables.layout.keywords import Layout


def predict(
    network: Network,
    data: pd.DataFrame | PathLike,
    targets: Sequence[str] = (),
    *,
    fill: bool = False,
    interval: float = 0.9,
    ahead: int | None = None,
    keep: Sequence[str] = (),
    unknown: str = "error",
    **layout: Unpack[Layout],
) -> pd.DataFrame:
    """One row for each row of `data`, whose columns are matched to variables by name.

    The result holds the `keep` columns; for each target T, `T_predicted` and `P(T=state)`; then
    `log_evidence` and `status`, which is `ok` or `impossible`. If T is a number, `T_predicted` is
    its mean, and `T_low` and `T_high` bound its central `interval`; none has a sign that the column
    never had. What a row says of the targets is not evidence. They are by default the model's own.

    With `fill`, or no target at all, the result is `data` with its blanks filled: labels by the
    most probable explanation, and numbers by their means, in the column's precision.

    A model with time also uses the earlier rows, their targets and signs too. With `ahead`, the
    result is so many rows after the last, for each group: the time, and the targets, by default
    all.

    A label that is no state is refused, or with `unknown="missing"` is unobserved. With a path,
    the keywords of `read_data` apply too. Labels come back as text; `Classifier` gives classes in
    their own type.

    >>> import bncli, pandas as pd
    >>> asia = bncli.read_network("asia")
    >>> cases = pd.DataFrame({"smoke": ["yes", "no"], "dysp": ["yes", None]})
    >>> bncli.predict(asia, cases, ["bronc"]).round(2)
      bronc_predicted  P(bronc=yes)  P(bronc=no)  log_evidence status
    0             yes          0.88         0.12         -1.29     ok
    1              no          0.30         0.70         -0.69     ok
    >>> bncli.predict(asia, cases)
      smoke dysp
    0   yes  yes
    1    no   no
    """
    source = data
    if isinstance(data, pd.DataFrame) and data.index.name in set(_distinct(keep)) - set(data):
        source = data.reset_index()  # row names, as `read_data` gives them
    request = Request(targets, fill, interval, keep, unknown, ahead=ahead)
    parts = list(predict_batches(network, source, layout, request))
    result = pd.concat(parts, ignore_index=True)
    if isinstance(data, pd.DataFrame) and ahead is None and keeps_rows(network):
        return result.set_axis(data.index)
    # Batches have categories of their own, which concat gives up.
    return result.astype(dict.fromkeys(parts[0].select_dtypes("category"), "category"))


def predict_batches(
    network: Network,
    source: pd.DataFrame | PathLike,
    layout: Layout,
    request: Request,
    progress: Progress = silent,
) -> Iterator[pd.DataFrame]:
    """The result of `predict` in pieces, so that a file of any length fits in memory."""
    check_network(network)
    request = _settled(request, network)
    if request.ahead is not None:
        yield from forecasts(
            network,
            source,
            layout,
            request.targets,
            request.ahead,
            request.interval,
            request.unknown,
        )
        return
    predictor = Predictor(network, request)
    hidden = () if network.series else predictor.targets  # in a series they are later rows' past
    log = Log(
        network,
        source,
        layout,
        request.unknown,
        predictor.check_columns,
        predictor.is_copied,
        hidden,
    )
    for batch, data in log:
        with naming(source):
            copied = predictor.copied(batch)
        for result in predictor.answers(copied.reset_index(drop=True), data, log.sort):
            yield result
            progress(predictor.rows, None, "")
    predictor.finish()


def _distinct(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def _settled(request: Request, network: Network) -> Request:
    """Checked, and with the targets that are meant: none, for filling."""
    check_interval(request.interval)
    targets, keep = _distinct(request.targets), _distinct(request.keep)
    if request.ahead is not None and (keep or request.fill):
        other = spelled("keep" if keep else "fill")
        raise InputError(f"{spelled('ahead')} gives new rows, so it does not go with {other}")
    if request.fill and targets:
        raise InputError(
            f"{spelled('fill')} fills the blanks of every column, so it takes no target"
        )
    if not (targets or request.fill) and network.target is not None:
        targets = [network.target]
    if keep and not targets:
        raise InputError(f"{spelled('keep')} needs a target; without one, every column is kept")
    if request.interval != Request().interval and not targets and request.ahead is None:
        raise InputError(f"{spelled('interval')} needs a target; without one, blanks are filled")
    return request._replace(targets=targets, keep=keep)
