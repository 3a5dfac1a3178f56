"""A dynamic network's monitor, ready for a rate of false alarms."""

from numbers import Real

import numpy as np

from bncli.errors import InputError
from bncli.inference.surprise.plan import Plan, plan_of
from bncli.model.chronology import Chronicle, readings_of
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.model.series import FALSE_ALARMS, RATES, Calibration
from bncli.model.unrolling import series_of
from bncli.progress import note
from bncli.spelling import spelled

SIMULATED_ROWS = 20_000


def check_rate(false_alarms: object) -> None:
    if not (isinstance(false_alarms, Real) and RATES[0] <= float(false_alarms) <= RATES[-1]):
        raise InputError(
            f"{spelled('false_alarms')} must be a share of the rows from {RATES[0]:f} to "
            f"{RATES[-1]}, not {false_alarms!r}"
        )


def plan_for(
    network: Network, false_alarms: float = FALSE_ALARMS, normal: Dataset | None = None
) -> Plan:
    """With the limits of the `normal` rows, or else the model's own, or else of simulated rows."""
    check_rate(false_alarms)
    series = series_of(network)
    if normal is not None or (known := series.calibration) is None:
        known = _calibration_on(network, normal or _simulated(network))
    return plan_of(network.variables, series, known, known.limits_at(false_alarms))


def note_simulated() -> None:
    note(f"the threshold is from simulated rows; {spelled('normal')} takes it from real ones")


def _simulated(network: Network) -> Dataset:
    from bncli.inference.filtering.simulation import simulate

    note_simulated()
    return simulate(network, SIMULATED_ROWS, 0)


def _calibration_on(network: Network, data: Dataset) -> Calibration:
    from bncli.inference.surprise import calibration  # loads scipy

    series = series_of(network)
    if not (runs := list(Chronicle(series.timeline).runs(data, sort=True))):
        raise InputError("there are no normal rows")
    readings = readings_of(data)[np.concatenate([run.rows for run in runs])]
    starts = np.concatenate([run.starts for run in runs])
    return calibration.calibrate(
        network.variables, [series] * calibration.STRETCHES, readings, starts
    )
